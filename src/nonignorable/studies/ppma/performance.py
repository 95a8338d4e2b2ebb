"""The measures of each method in the PPMA study."""

import hashlib
import json
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

import pandas as pd

from nonignorable.store.shards import Shard
from nonignorable.studies.measures import (
    VALUES,
    Measure,
    mean_of,
    proportion,
    relative_error,
    root_mean_square,
    standard_deviation,
)
from nonignorable.studies.ppma.design import LAMBDA_FREE, lambda_label, table_name

KEYS = ["table", "scenario", "mechanism", "n", "lambda_a", "method", "measure"]


def each_once(shards: Iterable[Shard]) -> Iterator[pd.DataFrame]:
    """The shard of every λ has the rows of the methods that have none.

    The column `generator` tells apart the versions of a design, whose shards can share a folder.
    """
    taken: Counter[Hashable] = Counter()
    for shard in shards:
        recipe, rows = shard.header.recipe, shard.to_frame()
        free = rows["method"].isin(LAMBDA_FREE)
        rows["lambda_a"] = rows["lambda_a"].mask(free)
        described = json.dumps([recipe.settings["design"], recipe.settings.get("scenario_source")])
        rows["generator"] = generator = hashlib.sha256(described.encode()).hexdigest()[:8]
        data = generator, recipe.cell["n"], recipe.seed
        yield rows[~free | (rows["replicate"] >= taken[data])]
        if free.any():
            taken[data] = max(taken[data], recipe.stop)


def measure(table: str, rows: pd.DataFrame) -> pd.DataFrame:
    """In the supplement's order: by n and then by λ, methods without one first."""
    records = []
    rows = rows.sort_values(["n", "lambda_a"], na_position="first", kind="stable")
    for (*design, n, lam, method), fits in rows.groupby(KEYS[1:-1], sort=False, dropna=False):
        used = fits[fits["status"] == "ok"]
        cell = (table, *design, str(n), lambda_label(lam), method)
        counts = (len(used), len(fits) - len(used), "")
        records += [(*cell, name, *value, *counts) for name, value in measures_of(used).items()]
    return pd.DataFrame(records, columns=KEYS + VALUES)


def measure_all(rows: pd.DataFrame) -> pd.DataFrame:
    designs = rows.groupby(["scenario", "mechanism"])
    return pd.concat(measure(table_name(*design), fits) for design, fits in designs)


def measures_of(fits: pd.DataFrame) -> dict[str, Measure]:
    estimate, se, lower, upper, truth = (
        fits[column].to_numpy() for column in ("estimate", "se", "lower", "upper", "truth")
    )
    centre = mean_of(estimate)
    return {
        "bias": mean_of(estimate - truth),
        "rmse": root_mean_square(estimate - truth),
        "ciw": mean_of(upper - lower),
        "coverage": proportion((lower <= truth) & (truth <= upper)),
        "empirical_se": standard_deviation(estimate),
        "model_se": root_mean_square(se),
        "model_se_error": relative_error(se, estimate),
        "bias_eliminated_coverage": proportion((lower <= centre.value) & (centre.value <= upper)),
    }
