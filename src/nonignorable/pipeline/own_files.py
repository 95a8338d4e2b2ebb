"""This module lists the user's files that a results folder keeps copies of, so that it can be
archived.
"""

import copy
from pathlib import Path

from nonignorable.locations import CONFIG, PACKAGE
from nonignorable.pipeline.config import (
    SCIENCE_FILES,
    Config,
    own_data,
    own_functions,
    science_file,
)
from nonignorable.pipeline.sources import Sources, users_folders


def copies_of(settings: Config) -> dict[Path, Path]:
    """Map the path of each copy, relative to the results, to the file that it is made from.

    The modules that a file imports are put beside its copy, where it will find them.
    """
    copies = {_copy_of(own[key]): Path(own[key]).resolve() for own, key in own_data(settings)}
    for name in SCIENCE_FILES:
        if (own_copy := science_file(name)) != (CONFIG / name).resolve():
            copies[_copy_of(f"config/{name}")] = own_copy
    for name in {entry["file"] for entry in own_functions(settings)}:
        roots = [Path(name).resolve().parent, *users_folders()]
        for file in Sources.of(Path(name)).files:
            root = next((root for root in roots if file.is_relative_to(root)), None)
            if root and not file.is_relative_to(PACKAGE.resolve()):
                copies[_copy_of(name).parent / file.relative_to(root)] = file
        copies[_copy_of(name)] = Path(name).resolve()
    return dict(sorted(copies.items()))


def with_copies(settings: Config, results: Path) -> Config:
    """Point the settings of a run at its copies, if the originals are gone or it has been moved."""
    was_moved = Path(settings["results_dir"]).resolve() != results.resolve()
    settings = copy.deepcopy(settings) | {"results_dir": str(results)}
    for own, key in [*own_data(settings), *((entry, "file") for entry in own_functions(settings))]:
        kept = results / _copy_of(own[key])
        if kept.is_file() and (was_moved or not Path(own[key]).is_file()):
            own[key] = str(kept)
    return settings


def _copy_of(name: str) -> Path:
    parts = Path(name).relative_to(Path(name).anchor).parts
    return Path("code", *("parent" if part == ".." else part for part in parts))
