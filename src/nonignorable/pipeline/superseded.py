"""Setting aside what a run replaces, and finding the rows there that can be used again."""

import contextlib
import glob
import shlex
import shutil
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from nonignorable.errors import InputError
from nonignorable.store.recipe import Recipe
from nonignorable.store.shards import UnusableShard, read_header


@dataclass
class Replacement:
    """What a run replaces in its results folder. It is filled in while the run is planned."""

    results: Path
    #: By path, the recipe of each shard that the run needs.
    wanted: dict[Path, Recipe] = field(default_factory=dict)
    files: set[Path] = field(default_factory=set)
    forced: list[Recipe] = field(default_factory=list)

    def add_shard(self, recipe: Recipe, forced: bool) -> bool:
        """Note what has to be set aside before this shard is made, and say whether anything has."""
        shard = self.results / "shards" / f"{recipe.name}.parquet"
        self.wanted[shard] = recipe
        chunks = (self.results / "chunks" / recipe.name).glob("[!.]*.parquet")
        outdated = [path for path in (shard, *chunks) if _is_outdated(path, recipe, path == shard)]
        self.files.update(outdated)
        if forced:
            self.forced.append(recipe)
        return bool(outdated or (forced and reusable_files(self.results, recipe)))

    def bar_forced_rows(self) -> None:
        """Rows that were forced out once must not come back."""
        for recipe in self.forced:
            for path in reusable_files(self.results, recipe):
                _bar_of(path).touch()

    def set_aside(self, settings: dict[str, Any]) -> None:
        """Move the files into a new folder, and say so. `settings` are those of the new run."""
        if not (files := sorted(filter(Path.is_file, self.files))):
            return
        while (folder := self.results / "superseded" / _now()).exists():
            time.sleep(1)
        folder.mkdir(parents=True)
        with contextlib.suppress(FileNotFoundError):
            shutil.copy(self.results / "settings.yaml", folder)
        for path in files:
            kept = folder / path.relative_to(self.results)
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, kept)
        shards = sum(path.is_relative_to(self.results / "shards") for path in files)
        moved = f"Moved {shards:,} shards and {len(files) - shards:,} other files to {folder}."
        # The line of progress may stand unfinished on the terminal.
        print("\n" + moved + self._way_back(folder / "settings.yaml", settings))

    def verify(self) -> None:
        """Refuse a shard that a job left over from an earlier run wrote during this one."""
        for path, recipe in self.wanted.items():
            if _is_outdated(path, recipe, whole=True):
                raise InputError(f"Another run's job wrote {path}. Run the same command again.")

    def _way_back(self, file: Path, settings: dict[str, Any]) -> str:
        try:
            earlier = yaml.safe_load(file.read_bytes())
            moved_since = Path(earlier["results_dir"]) != self.results
        except (OSError, yaml.YAMLError, TypeError, KeyError):
            return ""  # No run wrote that file.
        if not (changed := changed_settings(earlier, settings)):
            return " They were made with other code, data or settings than this run's."
        words = ["nonignorable", "reproduce", "--replace-workflow-config", "--configfile", file]
        words += ["--config", f"results_dir={self.results}"] if moved_since else []
        command = shlex.join(map(str, words))
        return f" This run changes {', '.join(changed)}. To bring that one back: {command}"


def changed_settings(earlier: Any, now: Any, key: str = "") -> list[str]:
    """Name the keys whose values differ, apart from where the results go."""
    if not (isinstance(earlier, dict) and isinstance(now, dict)):
        return [key] if earlier != now and key != "results_dir" else []
    inner = ((earlier.get(k), now.get(k), f"{key}.{k}".lstrip(".")) for k in earlier | now)
    return [name for arguments in inner for name in changed_settings(*arguments)]


def reusable_files(results: Path, recipe: Recipe) -> list[Path]:
    """Find the kept shards and chunks of this cell that no forced run has barred."""
    name, kept = glob.escape(recipe.name), results / "superseded"
    paths = [*kept.glob(f"*/shards/{name}.parquet"), *kept.glob(f"*/chunks/{name}/*.parquet")]
    return [path for path in paths if not _bar_of(path).exists()]


def _is_outdated(path: Path, recipe: Recipe, whole: bool) -> bool:
    """A damaged file, or another cell's, stays: the job that reads it will stop and name it."""
    try:
        made = read_header(path).recipe
    except UnusableShard:
        return False
    same = made.digest == recipe.digest if whole else made.has_the_rows_of(recipe)
    return made.name == recipe.name and not same


def _bar_of(path: Path) -> Path:
    return path.with_suffix(".not-reusable")


def _now() -> str:
    return time.strftime("%Y-%m-%dT%H%M%SZ", time.gmtime())
