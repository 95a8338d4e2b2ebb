"""Moving what a run replaces into superseded/, and finding rows there that can be reused."""

import contextlib
import filecmp
import functools
import glob
import shlex
import shutil
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nonignorable.atomic import atomic_path
from nonignorable.errors import InputError
from nonignorable.pipeline.sources import Sources
from nonignorable.pipeline.used_files import (
    changed_files,
    copy_whole,
    scripts_among,
    works_in_archive,
)
from nonignorable.store.recipe import Recipe, shard_path
from nonignorable.store.shards import Header, UnusableShard, read_header

#: The name of a folder in superseded/, and the ending of a file that bars its namesake's rows.
_TIME, _BAR = "%Y-%m-%dT%H%M%SZ", ".not-reusable"
#: The folder of the stamp, and a second stamp that puts the tables out of date.
STAMPS = Path("stamps/run")
DISTURBED = STAMPS / "disturbed"


@dataclass(frozen=True)
class Cell:
    """All that the job of one shard, or of one chunk, is told."""

    recipe: Recipe
    #: The files behind the recipe's digest of code.
    sources: Sources
    results: Path


@dataclass
class Replacement:
    """What a run replaces in its results folder. It is filled in while the run is planned."""

    results: Path
    #: The recipe of each shard that the run needs, by its path.
    wanted: dict[Path, Recipe] = field(default_factory=dict)
    files: set[Path] = field(default_factory=set)
    forced: list[Recipe] = field(default_factory=list)
    #: The settings of the run that is replaced, and whether its code is still as it was.
    earlier: dict[str, Any] | None = None
    has_same_code: bool = True

    def add_shard(self, recipe: Recipe, forced: bool, keep_forced: bool) -> bool:
        """Note what has to be set aside before this shard is made, and say whether anything has."""
        shard = shard_path(self.results, recipe.name)
        self.wanted[shard] = recipe
        chunks = (self.results / "chunks" / recipe.name).glob("[!.]*.parquet")
        outdated = [
            path for path in chunks if forced or not _has_rows_of(path, recipe, self.results)
        ]
        outdated += [shard] if keep_forced or _is_outdated(shard, recipe, self.results) else []
        is_made = forced or outdated or not shard.exists()
        if is_made and recipe.function_files and works_in_archive(self.results):
            _refuse_missing_data(self.results)
        self.files.update(outdated)
        self.forced += [recipe] if forced else []
        return bool(outdated or (forced and reusable_files(self.results, recipe)))

    def is_due(self, recipe: Recipe) -> bool:
        """Say whether this recipe's shard is missing or out of date."""
        shard = shard_path(self.results, recipe.name)
        return not shard.exists() or _is_outdated(shard, recipe, self.results)

    def bar_forced_rows(self) -> None:
        """Mark the kept copies of forced shards, so that their rows never come back."""
        for recipe in self.forced:
            for path in reusable_files(self.results, recipe):
                path.with_suffix(_BAR).touch()

    def set_aside(self, settings: dict[str, Any]) -> None:
        """Move the files into a new folder, and say so. `settings` are those of the new run."""
        # Until the settings and then the stamp have gone, the next run knows what is left to move.
        last = {self.results / "settings.yaml": 1} | dict.fromkeys(stamps_in(self.results), 2)
        files = sorted(filter(Path.is_file, self.files), key=lambda path: (last.get(path, 0), path))
        if not files:
            return
        shards = [path for path in files if path.is_relative_to(self.results / "shards")]
        headers = [header for path in shards if (header := _header_of(path))]
        edited = sorted({name for h in headers for name in changed_files(h.used, self.results)})
        if edited and stamps_in(self.results) and not self.files & last.keys():
            (self.results / DISTURBED).touch()
        while (folder := _folder_for_now(self.results)).exists():
            time.sleep(1)
        folder.mkdir(parents=True)
        scripts = {copy for h in headers for copy in scripts_among(h.used, h.recipe.function_files)}
        for name in (Path("settings.yaml"), *scripts):
            if (self.results / name).is_file():
                copy_whole(self.results / name, folder / name)
        for path in files:
            kept = folder / (name := path.relative_to(self.results))
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, kept)
            if kept.suffix == ".parquet" and (twin := _kept_twin(self.results, name, kept)):
                # Each folder stays whole, and the disk has the rows once.
                with contextlib.suppress(OSError), atomic_path(kept) as temporary:
                    temporary.hardlink_to(twin)
        others = len(files) - len(shards)
        text = f"Moved {len(shards):,} shards and {others:,} other files to {folder}."
        text += (
            f" Changed, among the files that their jobs used: {', '.join(edited[:5])}."
            if edited
            else ""
        )
        # The line of progress may stand unfinished on the terminal.
        print("\n" + text + self._way_back(folder, settings))

    def verify(self) -> None:
        """Refuse a shard that a job of an earlier run wrote, or whose files have been edited."""
        for path, recipe in self.wanted.items():
            if _is_outdated(path, recipe, self.results):
                edited = changed_files(read_header(path).used, self.results)
                fault = (
                    f"{edited[0]} was edited during the run"
                    if edited
                    else f"Another run's job wrote {path}"
                )
                raise InputError(f"{fault}. Run the same command again.")

    def _way_back(self, folder: Path, settings: dict[str, Any]) -> str:
        # A run of shards alone leaves the folder's run, and its settings, where they are.
        if not (self.earlier and (changed := changed_settings(self.earlier, settings))):
            return ""
        text = f" This run changes {', '.join(changed)}."
        if not self.has_same_code:
            code = f", and its code in {folder / 'code'}" if (folder / "code").exists() else ""
            return (
                f"{text} The code has changed too, so the earlier settings would not bring that "
                f"run back. Its results are in {folder}{code}."
            )
        words = ["nonignorable", "reproduce", "--configfile", str(folder / "settings.yaml")]
        if Path(self.earlier["results_dir"]) != self.results:
            words += ["--config", f"results_dir={self.results}"]
        # After this option, which takes no value, a word that the user adds is a target.
        return f"{text} To bring that one back: {shlex.join(words)} --replace-workflow-config"


def stamps_in(results: Path) -> list[Path]:
    return list((results / STAMPS).glob("[!.]*"))


def keep_copies(results: Path, copies: dict[Path, Path]) -> None:
    """Copy users' files into the results. Another version that stands there is set aside first."""
    for name, original in copies.items():
        if (path := results / name).is_file():
            if filecmp.cmp(path, original, shallow=False):
                continue
            if not _kept_twin(results, name, path):
                copy_whole(path, _folder_for_now(results) / name)
        # A run from the copies themselves has nothing to keep.
        if not original.resolve().is_relative_to(results.resolve() / "code"):
            copy_whole(original, path)


def changed_settings(earlier: Any, now: Any, key: str = "") -> list[str]:
    """Name the keys whose values differ, apart from where the results go."""
    if not (isinstance(earlier, dict) and isinstance(now, dict)):
        return [key] if earlier != now and key != "results_dir" else []
    inner = ((earlier.get(k), now.get(k), f"{key}.{k}".lstrip(".")) for k in earlier | now)
    return [name for arguments in inner for name in changed_settings(*arguments)]


def reusable_files(results: Path, recipe: Recipe) -> list[Path]:
    """Find the kept shards and chunks with this recipe's rows, unless a forced run barred them."""
    name = glob.escape(recipe.name)
    kept = results / "superseded"
    paths = [*kept.glob(f"*/shards/{name}.parquet"), *kept.glob(f"*/chunks/{name}/*.parquet")]
    unbarred = (path for path in paths if not path.with_suffix(_BAR).exists())
    return [path for path in unbarred if _has_rows_of(path, recipe, results)]


def uses_changed_files(shard: Path, results: Path) -> bool:
    return bool((header := _header_of(shard)) and changed_files(header.used, results))


@functools.cache
def _refuse_missing_data(results: Path) -> None:
    """Refuse to compute from an archive's copies while files that its code used are absent."""
    headers = filter(None, map(_header_of, results.glob("shards/**/*.parquet")))
    used = {name for h in headers for files in h.used.values() for name in files if files[name]}
    if absent := sorted(name for name in used if not Path(name).exists()):
        raise InputError(
            f"The code of {results} used files that are not kept with it: {', '.join(absent)}. To "
            f"compute its cells, put them under {results / 'code'}, or run in the original folder."
        )


def _folder_for_now(results: Path) -> Path:
    return results / "superseded" / time.strftime(_TIME, time.gmtime())


def _kept_twin(results: Path, name: Path, file: Path) -> Path | None:
    """Find another file of this name in superseded/ that has the same bytes."""
    others = (results / "superseded").glob(f"*/{glob.escape(name.as_posix())}")
    return next((p for p in others if p != file and filecmp.cmp(p, file, shallow=False)), None)


def _header_of(path: Path) -> Header | None:
    with contextlib.suppress(UnusableShard):
        return read_header(path)
    return None


def _has_rows_of(path: Path, recipe: Recipe, results: Path) -> bool:
    with contextlib.suppress(InputError):
        header = read_header(path)
        return header.recipe.has_the_rows_of(recipe) and not changed_files(header.used, results)
    return False


def _is_outdated(shard: Path, recipe: Recipe, results: Path) -> bool:
    """Say whether a shard was made from another recipe than the one wanted, or from other files.

    A damaged shard, or another cell's, does not count: the job that reads it will stop and name it.
    """
    header = _header_of(shard)
    if not header or header.recipe.name != recipe.name:
        return False
    return header.recipe.digest != recipe.digest or bool(changed_files(header.used, results))
