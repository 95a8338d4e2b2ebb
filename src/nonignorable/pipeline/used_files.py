"""Observing the files that users' functions load, open or run, and keeping copies of their code."""

import contextlib
import functools
import importlib.util
import os
import re
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from nonignorable.atomic import atomic_path
from nonignorable.errors import InputError
from nonignorable.locations import PACKAGE, cache_folder
from nonignorable.pipeline.sources import Sources, meaning_of
from nonignorable.store.recipe import UsedFiles
from nonignorable.studies.user_code import UserFunction

#: A results folder keeps no copy of a larger file.
LARGEST_COPY = 10 * 2**20
_SCRIPTS = {".py", ".r", ".jl", ".sh", ".stan", ".bug", ".jags", ".do", ".sas", ".m", ".js", ".pl"}
_SYSTEM = "/bin /dev /etc /lib /lib64 /opt /proc /run /sbin /sys /usr /var /Library /System"
#: The audit events that start a program, and which of their arguments is its command.
_COMMANDS = {"subprocess.Popen": 1, "os.system": 0, "os.posix_spawn": 1, "os.spawn": 2}
#: Those that read a file or folder without Python's `open`, and those that change one.
_READS = {"ctypes.dlopen", "sqlite3.connect", "os.listdir", "os.scandir"}
_CHANGES = {"os.remove", "os.rename"}
_EVENTS = {"open", *_COMMANDS, *_READS, *_CHANGES}


class Observer:
    """A record of the files that users' functions touch, from now until this process ends."""

    def __init__(self, since: int, planned: Sources) -> None:
        """`since` is when the job began, by the file system's clock, in nanoseconds."""
        self._since = since
        self._planned = {path for path, known in planned.files.items() if not known.functions}
        self._folder = Path.cwd()
        self._read: dict[str, set[str]] = defaultdict(set)
        self._written: set[str] = set()
        sys.addaudithook(self._note)

    def used_files(self) -> UsedFiles:
        """Digest the files that were read or run, and that the job itself did not make."""
        found = {
            role: {
                os.path.relpath(path, self._folder): meaning_of(path)
                for path in map(Path, sorted(names - self._written))
                if self._is_input(path)
            }
            for role, names in self._read.items()
        }
        return {role: files for role, files in found.items() if files}

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or not (role := UserFunction.running):
            return
        if event in _COMMANDS:
            folder = arguments[2] if event == "subprocess.Popen" else None
            self._read[role].update(_files_in(arguments[_COMMANDS[event]], folder))
        elif event in _CHANGES:
            self._written.update(_absolute(arguments[:2]))
        elif event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_CREAT):
            self._written.update(_absolute(arguments[:1]))
        elif not _is_pythons_own(event, sys._getframe(1).f_globals.get("__name__", "")):
            self._read[role].update(map(_source_of, _absolute(arguments[:1])))

    def _is_input(self, path: Path) -> bool:
        if not _is_users(path, self._folder) or path.resolve() in self._planned:
            return False
        if not path.exists():
            # It may be supplied later.
            return path.is_relative_to(self._folder) and bool(path.suffix)
        if path.is_file() and path.stat().st_ctime_ns >= self._since and _is_script(path):
            raise InputError(f"{path} was edited during the run. Run the same command again.")
        # The working folder's list of files changes with every run.
        is_listed = path.is_dir() and not self._folder.is_relative_to(path)
        return (path.is_file() or is_listed) and path.stat().st_ctime_ns < self._since


def changed_files(used: UsedFiles, results: Path) -> list[str]:
    """Name the files that are no longer as a shard's job found them."""
    # An archive's code/ has no copy of data.
    is_archive = works_in_archive(results)
    return [
        name
        for files in used.values()
        for name, digest in files.items()
        if meaning_of(Path(name)) != digest and (Path(name).is_file() or not is_archive)
    ]


def works_in_archive(results: Path) -> bool:
    return Path.cwd() == (results / "code").resolve()


def copy_of(name: str | Path) -> Path:
    """Give the path under a results folder at which a user's file is kept."""
    parts = Path(name).relative_to(Path(name).anchor).parts
    return Path("code", *("parent" if part == ".." else part for part in parts))


def scripts_among(used: UsedFiles, functions: Iterable[str]) -> dict[Path, Path]:
    """Map the path of each copy to a module or script that was used. Data may be large or secret.

    One that lies beside the file of one of the `functions` also gets a copy beside that file's.
    """
    copies = {}
    for path in (Path(name) for files in used.values() for name in files):
        if path.is_file() and _is_script(path) and path.stat().st_size <= LARGEST_COPY:
            copies[copy_of(path)] = path
            for file in functions:
                with contextlib.suppress(ValueError):
                    beside = path.resolve().relative_to(Path(file).resolve().parent)
                    copies[copy_of(file).parent / beside] = path
    return copies


def copy_whole(original: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(copy) as temporary:
        shutil.copy(original, temporary)


def _is_pythons_own(event: str, module: str) -> bool:
    """Say whether Python is reading source to show a warning, or searching folders for packages."""
    if event == "open":
        return module == "tokenize"
    return "importlib" in module or module in ("pkgutil", "pkg_resources")


def _absolute(names: Iterable[Any], folder: Any = None) -> Iterator[str]:
    for name in names:
        if isinstance(name, str | bytes | os.PathLike):
            yield os.path.abspath(Path(os.fsdecode(folder or "."), os.fsdecode(name)))  # noqa: PTH100


def _source_of(name: str) -> str:
    with contextlib.suppress(ValueError):
        return importlib.util.source_from_cache(name) if name.endswith(".pyc") else name
    return name


def _files_in(command: Any, folder: Any) -> Iterator[str]:
    """Find the files that a command names, even within a shell's line or R's source("fit.R")."""
    words = [command] if isinstance(command, str | bytes | os.PathLike) else command
    names = []
    for word in map(os.fsdecode, words):
        quoted = [text for _, text in re.findall(r"""(?=(["'])(.+?)\1)""", word)]
        names += [word, *quoted, *re.findall(r"[\w./+-]*[^\W\d][\w./+-]*", word)]
    # A command may change to a folder that it names.
    for start in [folder, *filter(os.path.isdir, _absolute(names, folder))]:
        yield from filter(os.path.isfile, _absolute(names, start))
    yield from (name for name in _absolute(names, folder) if Path(name).suffix.lower() in _SCRIPTS)


def _is_script(path: Path) -> bool:
    if path.suffix:
        return path.suffix.lower() in _SCRIPTS
    with path.open("rb") as file:
        return file.read(2) == b"#!"


def _is_users(path: Path, working: Path) -> bool:
    """Say whether a file is outside every installation, and the system's and temporary folders."""
    if any(part.endswith(("-packages", "__pycache__")) for part in path.parts):
        return False
    if any(map(path.is_relative_to, _foreign_folders(working))):
        return False
    if path.is_relative_to(working):
        return True
    is_hidden = any(part.startswith(".") for part in set(path.parts) - set(working.parts))
    is_program = str(path.parent) in os.get_exec_path() and os.access(path, os.X_OK)
    return not (is_hidden or is_program)


@functools.cache
def _foreign_folders(working: Path) -> list[Path]:
    names = [*_SYSTEM.split(), tempfile.gettempdir(), sys.prefix, sys.base_prefix]
    folders = [*map(Path, names), PACKAGE, cache_folder()]
    return [folder for folder in folders if not working.is_relative_to(folder)]
