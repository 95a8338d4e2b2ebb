"""The files that a result depends on, and digests of what they mean."""

import ast
import functools
import hashlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from nonignorable.errors import InputError
from nonignorable.locations import PACKAGE


class Fingerprint(NamedTuple):
    content: str
    #: For Python, this ignores comments, docstrings and layout.
    meaning: str


@dataclass(frozen=True)
class Sources:
    files: dict[Path, Fingerprint]

    @classmethod
    def of(cls, *paths: Path, without: tuple[Path, ...] = ()) -> Self:
        """These files and the modules that they import, apart from installed libraries.

        Imports from the folders in `without` are not followed.
        """
        files: dict[Path, Fingerprint] = {}
        pending = [(path.resolve(), path.resolve().parent) for path in paths]
        while pending:
            path, home = pending.pop()
            if path not in files and path.is_file() and path.parent not in without:
                files[path], modules = _inspect(path, path.read_bytes())
                pending += [(file, home) for file in _files_of(modules, path, home)]
        return cls(files)

    @property
    def digest(self) -> str:
        return digest_of(*sorted((path.name, known.meaning) for path, known in self.files.items()))

    def verify(self) -> None:
        """Refuse to go on if a file no longer means what it did when the run was planned."""
        for path, planned in self.files.items():
            content = path.read_bytes()
            if _hash(content) != planned.content and (
                _inspect(path, content)[0].meaning != planned.meaning
            ):
                raise InputError(f"{path} was edited during the run. Run the same command again.")


def digest_of(*values: object) -> str:
    return _hash(ascii(values).encode())


@functools.cache
def _inspect(path: Path, content: bytes) -> tuple[Fingerprint, list[str]]:
    """A file's fingerprint, and the modules that it may import; relative ones keep their dots."""
    if path.suffix != ".py":
        return Fingerprint(_hash(content), _hash(content)), []
    try:
        tree = ast.parse(content, path)
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}.") from None
    modules = []
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                modules += [alias.name for alias in names]
            case ast.ImportFrom(module, names, level):
                stem = "." * level + (f"{module}." if module else "")
                modules += [stem, *(stem + alias.name for alias in names)]
            case ast.Module() | ast.ClassDef() | ast.FunctionDef() if ast.get_docstring(node):
                del node.body[0]
    return Fingerprint(_hash(content), digest_of(_outline(tree))), modules


def _outline(node: object) -> object:
    """A syntax tree without its empty parts, which each version of Python has others of."""
    if isinstance(node, ast.JoinedStr):
        return [_outline(part) for part in node.values if getattr(part, "value", None) != ""]
    if isinstance(node, ast.AST):
        fields = (field for field in ast.iter_fields(node) if field[1] not in (None, []))
        return type(node).__name__, {name: _outline(value) for name, value in fields}
    return list(map(_outline, node)) if isinstance(node, list) else node


def _files_of(modules: list[str], importer: Path, home: Path) -> Iterator[Path]:
    roots = [] if importer.is_relative_to(PACKAGE.resolve()) else [home, *_users_folders()]
    for module in modules:
        dots, parts = len(module) - len(module.lstrip(".")), module.strip(".").split(".")
        if parts[0] == PACKAGE.name and not dots:
            # The package's other __init__ files are empty.
            stem = PACKAGE.resolve().joinpath(*parts[1:])
            yield stem.with_suffix(".py") if parts[1:] else stem / "__init__.py"
            continue
        for stem in [importer.parents[dots - 1]] if dots else roots:
            for part in parts:
                stem /= part
                yield from (stem.with_suffix(".py"), stem / "__init__.py")


def _users_folders() -> list[Path]:
    """The working folder, and those on Python's path that hold no installed libraries."""
    folders = (Path(entry).resolve() for entry in sys.path)
    standard = Path(ast.__file__).resolve().parent
    own = [f for f in folders if not (f.is_relative_to(standard) or f.name.endswith("-packages"))]
    return [Path.cwd(), *own]


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
