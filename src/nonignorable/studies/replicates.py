"""Loading the rows that a run stored."""

import os
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from nonignorable.errors import InputError
from nonignorable.store.shards import Shard, read_shard
from nonignorable.studies.registry import STUDIES


def load_replicates(results_dir: str | os.PathLike[str], study: str) -> pd.DataFrame:
    """Every row of a study's shards, once, whichever release or settings made them.

    Parameters
    ----------
    results_dir
        A run's results folder, or one of the folders in its ``superseded/``.
    study
        "ppma" or "ppl"; or "audit" or "growth-hormone", for those shards.

    Returns
    -------
    The shards' columns, the keys of their cells, and ``seed``. ``lambda_a`` is NaN for a method
    that has none.

    Raises
    ------
    InputError
        If there is no shard, or one is damaged. The message names it.
    """
    shards = _shards_under(Path(results_dir, "shards"), study)
    if study in STUDIES:
        return pd.concat(STUDIES[study].each_once(shards), ignore_index=True)
    return pd.concat((shard.to_frame() for shard in shards), ignore_index=True)


def _shards_under(folder: Path, name: str) -> Iterator[Shard]:
    paths = sorted([*(folder / name).rglob("[!.]*.parquet"), *folder.glob(f"{name}.parquet")])
    if not paths:
        raise InputError(f"There is no shard of {name!r} under {folder}.")
    seen: dict[str, Path] = {}
    for path in paths:
        shard = read_shard(path)
        if (first := seen.setdefault(shard.header.recipe.name, path)) != path:
            raise InputError(f"{first} and {path} hold the same cell. Remove the copy.")
        yield shard
