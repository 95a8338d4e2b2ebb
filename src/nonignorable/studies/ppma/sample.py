"""This module gives one simulated data set of the PPMA study as a data frame."""

from typing import Any

import pandas as pd

from nonignorable.errors import InputError
from nonignorable.studies.factors import chosen_levels
from nonignorable.studies.ppma.block import draw_samples
from nonignorable.studies.ppma.generate import check_sampler
from nonignorable.studies.ppma.scenarios import Entry, choose


def sample_of(
    catalogue: dict[str, Entry],
    name: str,
    levels: dict[str, Any],
    n: int,
    seed: int,
    replicate: int,
) -> pd.DataFrame:
    """Simulate one replicate of the named design, at these levels of its factors."""
    entry, *others = choose(catalogue, [name])
    if others:
        raise InputError(f"Scenario {name} has several designs, such as {entry.design.name}.")
    design = entry.design.at(chosen_levels(name, entry.vary, levels))
    check_sampler(design, n)
    (data,) = draw_samples(design, n, seed, range(replicate, replicate + 1))
    names = entry.design.proxy_terms or [f"z{k + 1}" for k in range(data.z.shape[2])]
    frame = pd.DataFrame({"y": data.y[0], "x": data.x[0]})
    frame = frame.join(pd.DataFrame(data.z[0], columns=names), rsuffix="_covariate")
    for key, values in data.extras[0].items():
        columns = values.reshape(n, -1)
        names = [key] if values.ndim == 1 else [f"{key}{k + 1}" for k in range(columns.shape[1])]
        frame = frame.join(pd.DataFrame(columns, columns=names), rsuffix="_extra")
    return frame
