"""The files that say which run a results folder belongs to: its stamp, and its lock."""

import atexit
import contextlib
import functools
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from nonignorable.errors import InputError
from nonignorable.locations import PACKAGE, RESOURCES
from nonignorable.pipeline.config import (
    checked_config,
    compared_with,
    example_data,
    grids_of,
    own_code,
)
from nonignorable.pipeline.sources import Sources, digest_of
from nonignorable.pipeline.superseded import STAMPS, Replacement, stamps_in, uses_changed_files
from nonignorable.pipeline.yaml_files import Config, load_yaml
from nonignorable.store.recipe import shard_path


def all_sources(settings: Config, workflow: Path) -> Sources:
    """Fingerprint all that anything derived from shards can depend on."""
    return Sources.of(
        *workflow.glob("scripts/*.py"),
        *workflow.glob("rules/*.smk"),
        PACKAGE / "pipeline" / "run.py",
        *RESOURCES.rglob("[!.]*.*"),
        *PACKAGE.glob("report/templates/[!.]*"),
        *map(Path, own_code(settings)),
        *(file for study in ("ppma", "ppl") for file in compared_with(study, settings).values()),
        example_data(settings),
    )


def stamp_of(settings: Config, grids: dict[str, Any], sources: Sources) -> Path:
    """Give the stamp's path under the results."""
    science = [grid.science for grid in grids.values()]
    return STAMPS / digest_of(settings, *science, sources.digest)


def has_changed_files(results: Path, grids: dict[str, Any]) -> bool:
    """Say whether a file that a user's function used for any of these shards has changed."""
    shards = (shard_path(results, name) for grid in grids.values() for name in grid.shards)
    return any(uses_changed_files(shard, results) for shard in shards)


def note_earlier_run(replacement: Replacement, workflow: Path) -> None:
    """Find the settings of the run that is replaced, and whether they would still give it."""
    results = replacement.results
    # Otherwise no run wrote that file.
    with contextlib.suppress(OSError, InputError):
        earlier = load_yaml(results / "settings.yaml")
        if isinstance(earlier, dict) and "results_dir" in earlier:
            replacement.earlier, replacement.has_same_code = earlier, False
            settings = checked_config(earlier)
            stamp = stamp_of(settings, grids := grids_of(settings), all_sources(settings, workflow))
            is_current = stamps_in(results) == [results / stamp]
            replacement.has_same_code = is_current and not has_changed_files(results, grids)


@functools.cache
def hold(results: Path, resuming: bool) -> None:
    """Lock `results` until this process ends, however it ends."""
    lock = FileLock(results / ".lock", blocking=False)
    unfinished = results / ".running"
    # A folder may be read-only, and some cluster file systems have no locks.
    with contextlib.suppress(OSError):
        try:
            lock.acquire()
        except Timeout:
            # On a file system without locks, the lock is a file that outlives a kill.
            raise InputError(
                f"Another run is at work in {results}. Wait, or stop it. If it is gone, delete "
                f"{lock.lock_file}."
            ) from None
        atexit.register(lock.release)
    if unfinished.exists() and not resuming:
        raise InputError(
            f"The last run in {results} did not end. If it was killed, give the same arguments to "
            "`nonignorable resume`. In a module, add --rerun-incomplete and --nolock."
        )
    with contextlib.suppress(OSError):
        unfinished.touch()
        atexit.register(unfinished.unlink, missing_ok=True)
