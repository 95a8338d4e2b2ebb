import pytest

from tests.support import TINY, configure, reproduce


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A folder in which the tiny study ran on one core. Tests copy it before changing it."""
    folder = configure(tmp_path_factory.mktemp("finished"), TINY)
    reproduce(folder, "ppma", cores=1)
    return folder
