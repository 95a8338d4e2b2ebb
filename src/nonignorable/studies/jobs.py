"""The description of one shard's work: everything that its rows depend on."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

#: Rows as they are stored in a shard.
Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Job:
    #: The shard's path under shards/, without its ending.
    name: str
    #: The module, within this package, whose `simulate(job)` gives the rows.
    module: str
    #: The hash of that module's code.
    source: str
    seed: int
    settings: dict[str, Any]
    #: The replicates are numbered from `start` up to, but not including, `stop`.
    stop: int
    start: int = 0

    @property
    def replicates(self) -> range:
        return range(self.start, self.stop)

    def chunk_starts(self, size: int) -> range:
        """Empty when the job is small enough to run whole."""
        return range(0, self.stop if self.stop > size else 0, size)

    def chunk(self, start: int, size: int) -> Self:
        return replace(self, start=start, stop=min(start + size, self.stop))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**json.loads(text))


def failure(error: Exception) -> str:
    """The `status` of a replicate whose fit raised `error`."""
    return f"failed: {type(error).__name__}: {error}"[:300]
