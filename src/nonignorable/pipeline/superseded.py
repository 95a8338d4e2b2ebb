"""This module moves what a run replaces into superseded/, and finds rows there that can
be reused.
"""

import contextlib
import glob
import shlex
import shutil
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nonignorable.errors import InputError
from nonignorable.store.recipe import Recipe
from nonignorable.store.shards import UnusableShard, read_header

#: The name of a folder in superseded/, and the ending of a file that bars its namesake's rows.
_TIME, _BAR = "%Y-%m-%dT%H%M%SZ", ".not-reusable"


@dataclass
class Replacement:
    """List what a run replaces in its results folder. It is filled in while the run is planned."""

    results: Path
    #: The recipe of each shard that the run needs, by its path.
    wanted: dict[Path, Recipe] = field(default_factory=dict)
    files: set[Path] = field(default_factory=set)
    forced: list[Recipe] = field(default_factory=list)

    def add_shard(self, recipe: Recipe, forced: bool, keep_forced: bool) -> bool:
        """Note what has to be set aside before this shard is made, and say whether anything has."""
        shard = self.results / "shards" / f"{recipe.name}.parquet"
        self.wanted[shard] = recipe
        chunks = (self.results / "chunks" / recipe.name).glob("[!.]*.parquet")
        outdated = [path for path in chunks if forced or not _has_rows_of(path, recipe)]
        outdated += [shard] if keep_forced or _is_outdated(shard, recipe) else []
        self.files.update(outdated)
        self.forced += [recipe] if forced else []
        return bool(outdated or (forced and reusable_files(self.results, recipe)))

    def bar_forced_rows(self) -> None:
        """Mark the kept copies of shards that the user forced, so that their rows never
        come back.
        """
        for recipe in self.forced:
            for path in reusable_files(self.results, recipe):
                path.with_suffix(_BAR).touch()

    def set_aside(self, settings: dict[str, Any]) -> None:
        """Move the files into a new folder, and say so. `settings` are those of the new run."""
        if not (files := sorted(filter(Path.is_file, self.files))):
            return
        while (
            folder := self.results / "superseded" / time.strftime(_TIME, time.gmtime())
        ).exists():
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
            if _is_outdated(path, recipe):
                raise InputError(f"Another run's job wrote {path}. Run the same command again.")

    def _way_back(self, file: Path, settings: dict[str, Any]) -> str:
        # Every shard's job imports this module, and none of them reads YAML.
        from nonignorable.pipeline.yaml_files import load_yaml

        try:
            earlier = load_yaml(file)
            moved_since = Path(earlier["results_dir"]) != self.results
        except (OSError, InputError, TypeError, KeyError):
            return ""  # No run wrote that file.
        # A run of shards alone leaves the folder's run, and its settings, where they are.
        changed = changed_settings(earlier, settings)
        if not changed or self.results / "settings.yaml" not in self.files:
            return ""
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
    """Find the kept shards and chunks with this recipe's rows, unless a forced run barred them."""
    name = glob.escape(recipe.name)
    kept = results / "superseded"
    paths = [*kept.glob(f"*/shards/{name}.parquet"), *kept.glob(f"*/chunks/{name}/*.parquet")]
    return [p for p in paths if not p.with_suffix(_BAR).exists() and _has_rows_of(p, recipe)]


def _has_rows_of(path: Path, recipe: Recipe) -> bool:
    with contextlib.suppress(InputError):
        return read_header(path).recipe.has_the_rows_of(recipe)
    return False


def _is_outdated(shard: Path, recipe: Recipe) -> bool:
    """Say whether a shard was made from another recipe than the one wanted.

    A damaged shard, or another cell's, does not count: the job that reads it will stop and name it.
    """
    with contextlib.suppress(UnusableShard):
        made = read_header(shard).recipe
        return made.name == recipe.name and made.digest != recipe.digest
    return False
