"""This module defines a shard's recipe, which is everything that its rows depend on."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

#: Values by column name, a row for each fit and in the order of the replicates.
Columns = Mapping[str, Any]
#: Each column's type: int, float or str.
Schema = Mapping[str, type]


@dataclass(frozen=True)
class Recipe:
    """Hold the cell, seed, settings, code and replicates that make a shard's rows."""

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
        if not (key == "file" and "function" in settings)
    }
