"""The data sets behind the PPMA study's rows."""

import os
from pathlib import Path

import pandas as pd

from nonignorable.errors import InputError
from nonignorable.pipeline.config import grids_of, narrowed, settings_of
from nonignorable.studies.ppma.block import draw_samples
from nonignorable.studies.ppma.scenarios import choose
from nonignorable.studies.ppma.study import PPMA


def simulate_sample(
    design: str,
    n: int,
    replicate: int,
    seed: int | None = None,
    results_dir: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """The data set that one replicate of the PPMA study saw.

    Parameters
    ----------
    design
        Such as "2B".
    n, replicate
        As in the shards. Replicates are numbered from 0.
    seed
        By default, that of the settings.
    results_dir
        A run whose settings to use. By default, those of a run started in the current folder.

    Returns
    -------
    A row per unit: ``y``, NaN where missing; the proxy ``x``, NaN if too few units respond or fail
    to; and the columns that the proxy was made from.
    """
    if results_dir and not Path(results_dir, "settings.yaml").is_file():
        raise InputError(f"There is no settings.yaml in {results_dir}.")
    if replicate < 0:
        raise InputError("Replicates are numbered from 0.")
    # Narrowing refuses an impossible n.
    settings = narrowed(settings_of(Path(results_dir) if results_dir else None), str(n), None, None)
    entry, *others = choose(grids_of(settings)[PPMA.name].catalogue, [design])
    if others:
        raise InputError(f"Scenario {design} has several designs, such as {entry.design.name}.")
    seed = settings["seed"] if seed is None else int(seed)
    (data,) = draw_samples(entry.design, int(n), seed, range(replicate, replicate + 1))
    names = entry.design.proxy_terms or [f"z{k + 1}" for k in range(data.z.shape[2])]
    own = pd.DataFrame({"y": data.y[0], "x": data.x[0] if data.has_a_proxy[0] else float("nan")})
    return own.join(pd.DataFrame(data.z[0], columns=names), rsuffix="_covariate")
