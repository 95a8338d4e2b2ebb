"""A shard's recipe, which is everything that its rows depend on."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

#: Values by column name, a row for each fit and in the order of the replicates.
Columns = Mapping[str, Any]
#: The digest of each file that users' functions were seen to use, by its path from the working
#: folder. Those that make the data are under "data", and the others under "fit".
UsedFiles = dict[str, dict[str, str]]
#: Each column's type: int, float or str.
Schema = Mapping[str, type]


@dataclass(frozen=True)
class Recipe:
    """The cell, seed, settings, code and replicates that make a shard's rows."""

    #: The shard's path under shards/, without its ending.
    name: str
    #: The cell's keys, as they are spelt in that path. They become columns.
    cell: dict[str, str | None]
    seed: int
    settings: dict[str, Any]
    #: The digest of the code that computes the rows.
    source: str
    #: The replicates are numbered from `start` up to, but not including, `stop`.
    stop: int
    start: int = 0

    @property
    def replicates(self) -> range:
        return range(self.start, self.stop)

    @property
    def function_files(self) -> list[str]:
        """List the files of the users' functions behind the rows."""
        entries = [*self.settings.values(), self.settings.get("design", {}).get("code")]
        return [entry["file"] for entry in entries if isinstance(entry, dict) and "file" in entry]

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(without_paths(vars(self))).encode()).hexdigest()[:16]

    def has_the_rows_of(self, other: "Recipe") -> bool:
        """Say whether any replicate that both recipes have is the same in both."""
        return replace(self, start=other.start, stop=other.stop).digest == other.digest


def without_paths(settings: Any) -> Any:
    """Leave out where users' functions are kept, since only the digest of their code matters."""
    if not isinstance(settings, dict):
        return settings
    return {
        key: value if key == "options" else without_paths(value)
        for key, value in settings.items()
        if not (key in ("file", "depends") and "function" in settings)
    }


def shard_path(results: Path, name: str) -> Path:
    """Give the file, in a results folder, of the shard whose recipe has this name."""
    return results / "shards" / f"{name}.parquet"
