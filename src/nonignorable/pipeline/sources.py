"""Finding the files that a result depends on, and digesting what they mean."""

import ast
import contextlib
import functools
import hashlib
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from nonignorable.atomic import write_text
from nonignorable.errors import InputError
from nonignorable.locations import PACKAGE, cache_folder

_PACKAGE = PACKAGE.resolve()
#: A remembered digest holds only for the code that made it.
_OWN_CODE = Path(__file__).read_bytes()


class Fingerprint(NamedTuple):
    """The digest of one file's meaning."""

    #: Its size and times. While these stay, it need not be read again.
    state: tuple[int, ...]
    #: For Python, this ignores comments, docstrings and layout.
    meaning: str
    #: If there are any, `meaning` covers only these functions and the code that they reach.
    functions: frozenset[str]


@dataclass(frozen=True)
class Sources:
    """The fingerprints of all the files that a result depends on."""

    files: dict[Path, Fingerprint]

    @classmethod
    def of(cls, *paths: Path | tuple[Path, str], without: tuple[Path, ...] = ()) -> Self:
        """Fingerprint these files and the modules that they import, apart from installed libraries.

        For a pair `(path, name)`, the file's functions that `name` never reaches are ignored. Files
        in `without`, or directly in its folders, are left out, and so are their imports. A folder
        stands for its files.
        """
        pairs = [each if isinstance(each, tuple) else (each, "") for each in paths]
        pending = [(path.resolve(), path.resolve().parent, name) for path, name in pairs]
        given = {path for path, _, _ in pending}
        files: dict[Path, Fingerprint] = {}
        # The empty name stands for the whole file.
        used: dict[Path, frozenset[str]] = defaultdict(frozenset)
        while pending:
            path, home, name = pending.pop()
            if path.is_dir() and path in given:
                pending += [
                    (file, home, "") for file in sorted(path.rglob("[!.]*")) if _counts(file)
                ]
            elif name not in used[path] and path.is_file() and not {path, path.parent} & {*without}:
                used[path] |= {name}
                functions = frozenset() if "" in used[path] else used[path]
                files[path], modules = _inspect(path, functions)
                pending += [(file, home, "") for file in _files_of(modules, path, home)]
        return cls(files)

    @property
    def digest(self) -> str:
        return digest_of(*sorted((path.name, known.meaning) for path, known in self.files.items()))

    def verify(self) -> None:
        """Refuse to go on if a file no longer means what it did when the run was planned."""
        for path, planned in self.files.items():
            if not path.is_file():
                raise InputError(f"{path} was moved or deleted during the run.")
            if _state_of(path) != planned.state and (
                _inspect(path, planned.functions)[0].meaning != planned.meaning
            ):
                raise InputError(f"{path} was edited during the run. Run the same command again.")


def digest_of(*values: object) -> str:
    return _hash(ascii(values).encode())


def meaning_of(path: Path) -> str:
    """Digest one whole file or a folder's list of names, or give "" if there is neither."""
    if path.is_dir():
        return digest_of(sorted(each.name for each in path.glob("[!._]*")))
    return _inspect(path.absolute(), frozenset())[0].meaning if path.is_file() else ""


def _counts(file: Path) -> bool:
    return file.is_file() and file.parent.name != "__pycache__"


def _state_of(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


@functools.cache
def _digest_of_data(path: Path, state: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _inspect(path: Path, functions: frozenset[str]) -> tuple[Fingerprint, list[str]]:
    """Return a file's fingerprint, and the modules that it may import.

    Relative imports keep their dots.
    """
    state = _state_of(path)
    if path.suffix != ".py":
        return Fingerprint(state, _digest_of_data(path, state), functions), []
    meaning, modules = _remembered(path, path.read_bytes(), functions)
    return Fingerprint(state, meaning, functions), modules


@functools.cache
def _remembered(path: Path, content: bytes, functions: frozenset[str]) -> tuple[str, list[str]]:
    # Parsing every module would take a third of a run in which everything is up to date.
    is_ours = path.is_relative_to(_PACKAGE)
    key = _hash(_OWN_CODE + content + ascii([is_ours, *sorted(functions)]).encode())
    remembered = cache_folder() / "sources" / f"{key}.json"
    try:
        meaning, modules = json.loads(remembered.read_bytes())
    except (OSError, ValueError):
        meaning, modules = _parsed(path, content, functions)
        with contextlib.suppress(OSError):
            remembered.parent.mkdir(parents=True, exist_ok=True)
            write_text(remembered, json.dumps([meaning, modules]))
    return meaning, modules


def _parsed(path: Path, content: bytes, functions: frozenset[str]) -> tuple[str, list[str]]:
    try:
        tree = ast.parse(content, path)
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}.") from None
    if functions:
        tree.body = _statements_behind(functions, tree.body)
    modules = []
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                modules += [alias.name for alias in names]
            case ast.ImportFrom(module, names, level):
                stem = "." * level + (f"{module}." if module else "")
                modules += [stem, *(stem + alias.name for alias in names)]
            case ast.Call(func=ast.Name("InputError" | "Message")) if path.is_relative_to(_PACKAGE):
                # The wording of a refusal or of advice changes no result.
                node.args = []
            case ast.Module() | ast.ClassDef() | ast.FunctionDef() if ast.get_docstring(node):
                del node.body[0]
    return digest_of(_outline(tree)), modules


def _statements_behind(functions: frozenset[str], body: list[ast.stmt]) -> list[ast.stmt]:
    """Keep a module's statements, but for undecorated functions that no kept code mentions."""
    kept: set[ast.stmt] = set()
    mentioned = set(functions)
    while found := [
        node
        for node in body
        if node not in kept
        and not (
            isinstance(node, ast.FunctionDef)
            and not node.decorator_list
            and node.name not in mentioned
        )
    ]:
        kept.update(found)
        for node in (inner for outer in found for inner in ast.walk(outer)):
            mentioned.add(getattr(node, "id", None) or getattr(node, "attr", ""))
    # With these, code can reach a function without naming it.
    is_indirect = mentioned & {"globals", "locals", "vars", "eval", "exec", "modules", "getattr"}
    return [node for node in body if node in kept or is_indirect]


def _outline(node: object) -> object:
    """Outline a syntax tree without its empty parts, which differ between versions of Python."""
    if isinstance(node, ast.JoinedStr):
        return [_outline(part) for part in node.values if getattr(part, "value", None) != ""]
    if isinstance(node, ast.AST):
        fields = (field for field in ast.iter_fields(node) if field[1] not in (None, []))
        return type(node).__name__, {name: _outline(value) for name, value in fields}
    return list(map(_outline, node)) if isinstance(node, list) else node


def _files_of(modules: list[str], importer: Path, home: Path) -> Iterator[Path]:
    """Yield every path that these imports could refer to, though most will not exist.

    `home` is the folder of the file from which the chain of imports began.
    """
    roots = [] if importer.is_relative_to(_PACKAGE) else [home, *users_folders()]
    for module in dict.fromkeys(modules):
        dots = len(module) - len(module.lstrip("."))
        parts = module.strip(".").split(".")
        if parts[0] == PACKAGE.name and not dots:
            # The package's other __init__ files are empty.
            stem = _PACKAGE.joinpath(*parts[1:])
            yield stem.with_suffix(".py") if parts[1:] else stem / "__init__.py"
            continue
        for stem in [importer.parents[dots - 1]] if dots else roots:
            for part in parts:
                stem /= part
                yield from (stem.with_suffix(".py"), stem / "__init__.py")


def users_folders() -> list[Path]:
    """List the working folder, and those on Python's path that hold no installed libraries."""
    folders = (Path(entry).resolve() for entry in sys.path)
    standard = Path(ast.__file__).resolve().parent
    own = [f for f in folders if not (f.is_relative_to(standard) or f.name.endswith("-packages"))]
    return [Path.cwd(), *own]


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
