"""Content hashes of the code that a result depends on."""

import functools
import hashlib
import re
from pathlib import Path

import nonignorable

_ROOT = Path(nonignorable.__file__).parent
# The package imports itself only in this form; a test holds it to that.
_IMPORT = re.compile(r"^\s*from (nonignorable[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def file_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


@functools.cache
def source_hash(*names: str) -> str:
    """A hash of these parts of the package, and of every module that they import.

    A name is a module, such as "studies.ppma.simulate", or a pattern of data files with a slash.
    """
    digest = hashlib.sha256()
    for path in sorted(source_files(*names)):
        digest.update(f"{path.relative_to(_ROOT).as_posix()} {file_hash(path)}\n".encode())
    return digest.hexdigest()[:16]


def source_files(*names: str) -> set[Path]:
    found = {path for name in names if "/" in name for path in _ROOT.glob(name)}
    pending = [f"nonignorable.{name}" for name in names if "/" not in name]
    while pending:
        path = _ROOT.parent / (pending.pop().replace(".", "/") + ".py")
        if path not in found and path.is_file():
            found.add(path)
            for module, members in _IMPORT.findall(path.read_text(encoding="utf-8")):
                pending += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", members))]
    return found
