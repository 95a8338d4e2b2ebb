import shutil

import pytest

from tests.support import ROOT, TINY, configure, reproduce


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A folder in which the tiny study ran on one core. Tests copy it before changing it."""
    folder = configure(tmp_path_factory.mktemp("finished"), TINY)
    reproduce(folder, "ppma", cores=1)
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    """That run, copied without Snakemake's records."""
    return shutil.copytree(finished, tmp_path / "run", ignore=shutil.ignore_patterns(".snakemake"))


@pytest.fixture
def checkout(tmp_path):
    """A copy of the project that may be edited. Put its src/ on PYTHONPATH."""
    for name in ("src", "workflow", "config"):
        shutil.copytree(ROOT / name, tmp_path / "checkout" / name)
    shutil.copy(ROOT / "Snakefile", tmp_path / "checkout")
    (tmp_path / "checkout" / "profiles").symlink_to("workflow/profiles")
    return configure(tmp_path / "checkout", {"seed": 2021})
