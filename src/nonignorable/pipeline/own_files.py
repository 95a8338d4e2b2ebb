"""The copies of users' files that a results folder keeps, so that it can be archived."""

import contextlib
import copy
import filecmp
from collections.abc import Iterator
from pathlib import Path

from nonignorable.atomic import write_text
from nonignorable.locations import CONFIG, PACKAGE
from nonignorable.pipeline.config import (
    SCIENCE_FILES,
    own_code,
    own_data,
    own_functions,
    science_file,
)
from nonignorable.pipeline.sources import Sources, users_folders
from nonignorable.pipeline.superseded import keep_copies
from nonignorable.pipeline.used_files import LARGEST_COPY, copy_of
from nonignorable.pipeline.yaml_files import Config, to_yaml


def copies_of(settings: Config) -> dict[Path, Path]:
    """Map the path of each copy, relative to the results, to the file that it is made from.

    The modules that a file imports are put beside its copy, where it will find them.
    """
    copies = {copy_of(own[key]): Path(own[key]).resolve() for own, key in own_data(settings)}
    for name in SCIENCE_FILES:
        if (own_copy := science_file(name)) != (CONFIG / name).resolve():
            copies[copy_of(f"config/{name}")] = own_copy
    for name in set(own_code(settings)):
        roots = [Path(name).resolve().parent, *users_folders()]
        for file in Sources.of(Path(name)).files:
            root = next((root for root in roots if file.is_relative_to(root)), None)
            if file.is_relative_to(PACKAGE.resolve()) or file.stat().st_size > LARGEST_COPY:
                continue
            if file == Path(name).resolve():
                copies[copy_of(name)] = file
            elif root:
                copies[copy_of(name).parent / file.relative_to(root)] = file
    return dict(sorted(copies.items()))


def record_run(results: Path, settings: Config, copies: dict[Path, Path]) -> None:
    """Keep a run's settings and the user's files with its results."""
    write_text(results / "settings.yaml", to_yaml(settings))
    keep_copies(results, copies)


@contextlib.contextmanager
def working_folder_of(settings: Config, results: Path) -> Iterator[Config]:
    """Work among a run's copies if its originals are not here, and give the settings to use.

    The copies are laid out as the working folder was, so the paths in users' code still hold.
    """
    if not _needs_copies(settings, results):
        yield settings | {"results_dir": str(results)}
        return
    results = results.resolve()

    def kept(name: str) -> str:
        copy = copy_of(name)
        return str(copy.relative_to("code") if (results / copy).exists() else Path(name).resolve())

    settings = copy.deepcopy(settings) | {"results_dir": str(results)}
    for own, key in own_data(settings):
        own[key] = kept(own[key])
    for entry in own_functions(settings):
        entry["file"] = kept(entry["file"])
        if "depends" in entry:
            entry["depends"] = list(map(kept, entry["depends"]))
    with contextlib.chdir(results / "code"):
        yield settings


def _needs_copies(settings: Config, results: Path) -> bool:
    """Say whether an original is gone or, if the results were moved, is another project's file."""
    code = results / "code"
    names = [entry[key] for entry, key in own_data(settings)]
    names += [f"config/{name}" for name in SCIENCE_FILES]
    names += own_code(settings)
    originals = {results / copy_of(name): Path(name) for name in names}
    if Path(settings["results_dir"]).resolve() == results.resolve():
        return any(kept.exists() and not original.exists() for kept, original in originals.items())
    for kept in filter(Path.is_file, code.rglob("*")):
        parts = kept.relative_to(code).parts
        original = originals.get(kept) or Path(*(".." if p == "parent" else p for p in parts))
        if not (original.is_file() and filecmp.cmp(kept, original, shallow=False)):
            return True
    return False
