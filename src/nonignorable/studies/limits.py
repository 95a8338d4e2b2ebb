"""This module limits the size of a study's grid."""

from nonignorable.errors import InputError

MOST_SHARDS = 10_000
#: Data sets with more rows than this in all are not held in memory, but drawn for each shard.
MOST_SHARED_ROWS = 5_000_000


def check_size(where: str, shards: int) -> None:
    if shards > MOST_SHARDS:
        raise InputError(
            f"{where} asks for {shards:,} shards or more, and a study may have {MOST_SHARDS:,}. "
            "Give fewer levels, or split the study over several results_dir."
        )
