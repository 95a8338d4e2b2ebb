"""This module limits the size of a study's grid."""

from nonignorable.errors import InputError

MOST_SHARDS = 10_000


def check_size(where: str, shards: int) -> None:
    if shards > MOST_SHARDS:
        raise InputError(
            f"{where} asks for {shards:,} shards or more, and a study may have {MOST_SHARDS:,}. "
            "Give fewer levels, or split the study over several results_dir."
        )
