"""The studies by name, the rows that a run stored, and computing one of them again."""

import os
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from nonignorable.errors import InputError
from nonignorable.store.shards import Shard, read_shard
from nonignorable.studies.ppl.study import PPL
from nonignorable.studies.ppma.study import PPMA
from nonignorable.studies.user_code import keeping_global_generators

STUDIES = {study.name: study for study in (PPMA, PPL)}


def load_replicates(results_dir: str | os.PathLike[str], study: str) -> pd.DataFrame:
    """Load every row of a study's shards once, whichever release or settings made them.

    Parameters
    ----------
    results_dir : str or path
        A run's results folder, or one of the folders in its ``superseded/``.
    study : str
        "ppma" or "ppl"; or "audit" or "growth-hormone", for those shards.

    Returns
    -------
    DataFrame
        The shards' columns, the keys of their cells, and ``seed``. ``lambda_a`` is NaN for a method
        that has none.

    Raises
    ------
    InputError
        If there is no shard, or one is damaged. The message names it.
    """
    shards = _shards_under(Path(results_dir, "shards"), study)
    if study in STUDIES:
        return pd.concat(STUDIES[study].frames_of_shards(shards), ignore_index=True)
    return pd.concat((shard.to_frame() for shard in shards), ignore_index=True)


def refit_replicate(shard: str | os.PathLike[str], replicate: int) -> pd.DataFrame:
    """Compute one replicate's rows of a shard again, in this process, from the shard's settings.

    Parameters
    ----------
    shard : str or path
        A shard of either study. A user's files are looked for from the current folder.
    replicate : int
        The replicate's number, counted from 0.

    Returns
    -------
    DataFrame
        The replicate's rows, which equal the stored ones while the code is the same.
    """
    if not Path(shard).is_file():
        raise InputError(f"There is no shard {shard}.")
    header, stored = read_shard(Path(shard))
    recipe = header.recipe
    study = STUDIES.get(recipe.name.partition("/")[0])
    if study is None:
        raise InputError(f"{shard} is not a cell of {' or '.join(STUDIES)}.")
    if not header.versions:
        raise InputError(f"{shard} was made by release 0.1.0, whose random streams were different.")
    if replicate not in recipe.replicates:
        raise InputError(f"{shard} has replicates {recipe.start} to {recipe.stop - 1}.")
    with keeping_global_generators():
        rows = pd.DataFrame(study.simulate(recipe, range(replicate, replicate + 1)))
    keys = stored.slice(0, len(rows)).select(list(recipe.cell)).to_pandas()
    return rows.join(keys).reindex(columns=stored.column_names)


def has_shards(results_dir: Path, study: str) -> bool:
    return any((results_dir / "shards" / study).rglob("[!.]*.parquet"))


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
