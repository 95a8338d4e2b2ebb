import os
import re
import shutil
import subprocess
import sys
from importlib import metadata

import platformdirs
import pytest

from tests.reference.trials import VISITS
from tests.support import EXAMPLES, ROOT, TINY, assert_same_rows, configure

SOURCES = ["src", "workflow", "config", "pyproject.toml", "README.md", "LICENSE"]


def run(folder, *command, **environment):
    dropped = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
    inherited = {name: value for name, value in os.environ.items() if name not in dropped}
    done = subprocess.run(
        command, cwd=folder, env=inherited | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def lend_libraries(site_packages):
    """Link the locked libraries, and none of the tests' own. Installing them takes a minute."""
    locked = re.findall(r"^([\w.-]+)==", (ROOT / "requirements.txt").read_text(), re.MULTILINE)
    for name in locked:
        for library in metadata.distributions(name=name):
            for top in {file.parts[0] for file in library.files} - {"..", "__pycache__"}:
                if not (site_packages / top).exists():
                    (site_packages / top).symlink_to(library.locate_file(top))


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.slow
def test_a_wheel_and_a_git_url_work_from_an_empty_folder(tmp_path, finished):
    source, venv, cache = tmp_path / "source", tmp_path / "venv", tmp_path / "cache"
    source.mkdir()
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    run(
        source,
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target",
        "wheel",
        "--directory",
        tmp_path,
    )
    run(tmp_path, sys.executable, "-m", "venv", venv)
    pip, program = venv / "bin" / "pip", venv / "bin" / "nonignorable"
    (wheel,) = tmp_path.glob("*.whl")
    (site_packages,) = venv.glob("lib/*/site-packages")
    lend_libraries(site_packages)
    run(tmp_path, pip, "install", "-c", ROOT / "requirements.txt", wheel)
    package = site_packages / "nonignorable"
    installed = set(package.rglob("*"))

    folder = configure(tmp_path / "empty", TINY)
    elsewhere = {"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": str(cache), "HOME": str(cache)}
    # The other tests' kernels spare compiling them all again. Those of one module are left out.
    compiled = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("nonignorable")
    left_out = shutil.ignore_patterns("*.moments.*", "*.partial")
    shutil.copytree(compiled, cache / "nonignorable", ignore=left_out)
    run(folder, program, "reproduce", **elsewhere)
    assert (folder / "results" / "report.html").exists()
    assert_same_rows(folder, finished)
    mean = [EXAMPLES / "survey.csv", "--formula", "income ~ age"]
    assert "proxy correlation" in run(folder, program, "mean", *mean, **elsewhere)
    dropout = [EXAMPLES / "trial.csv", "--visits", *VISITS, "--arm", "arm", "--model", "mixture"]
    assert "drug - placebo" in run(folder, program, "dropout", *dropout, **elsewhere)
    # So a read-only installation caches as well as any other.
    assert list(cache.rglob("*.moments.*.nbc"))
    assert set(package.rglob("*")) == installed

    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    shutil.copy(ROOT / ".gitignore", source)
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]):
        run(source, *git, *step)
    run(tmp_path, pip, "install", "--force-reinstall", "--no-deps", f"git+{source.as_uri()}")
    (folder / "results" / "report.html").unlink()
    assert "ppma_shard" not in run(folder, program, "reproduce", "--cores", "2", **elsewhere)
    commit = run(source, "git", "rev-parse", "HEAD").strip()
    assert commit in (folder / "results" / "report.html").read_text()
