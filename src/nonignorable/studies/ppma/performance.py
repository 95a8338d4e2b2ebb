"""This module measures each method's performance in the PPMA study."""

import hashlib
import json
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from nonignorable.estimators.arrays import Floats
from nonignorable.store.recipe import without_paths
from nonignorable.store.shards import Shard
from nonignorable.studies.factors import by_levels, factors_in
from nonignorable.studies.measures import (
    MEASURED,
    Measure,
    mean_of,
    proportion,
    relative_error,
    root_mean_square,
    standard_deviation,
)
from nonignorable.studies.ppma.design import LAMBDA_FREE, RESERVED_COLUMNS, lambda_label, table_name

KEYS = ["table", "scenario", "mechanism", "n", "lambda_a", "method", "measure"]
#: The level of the tests behind the measure `rejection`.
_LEVEL = 0.05


def frames_of_shards(shards: Iterable[Shard]) -> Iterator[pd.DataFrame]:
    """Yield each shard's rows, without those of λ-free methods that an earlier shard had.

    The column `generator` tells apart the versions of a design, whose shards can share a folder.
    """
    taken: Counter[Hashable] = Counter()
    for shard in shards:
        recipe = shard.header.recipe
        design = without_paths(recipe.settings["design"])
        files = sorted(shard.header.used.get("data", {}).values())
        described = json.dumps([design, recipe.settings.get("scenario_source"), *files])
        generator = hashlib.sha256(described.encode()).hexdigest()[:8]
        rows = shard.to_frame()
        rows["generator"] = generator
        if "method" in recipe.settings:
            yield rows
            continue
        methods, replicates = rows["method"].to_numpy(), rows["replicate"].to_numpy()
        is_free, repeated = np.zeros((2, len(rows)), bool)
        for method in LAMBDA_FREE:
            if (is_own := methods == method).any():
                fits = generator, recipe.cell["n"], recipe.seed, method
                is_free |= is_own
                repeated |= is_own & (replicates < taken[fits])
                taken[fits] = max(taken[fits], recipe.stop)
        rows["lambda_a"] = np.where(is_free, np.nan, rows["lambda_a"])
        yield rows[~repeated]


def measure(
    table: str, rows: pd.DataFrame, options: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """Measure each method in the supplement's order: by n and then by λ, those without one first.

    A varied scenario's levels come before those, in the order of the rows.
    """
    found = by_levels(rows, partial(_measured, table, (options or {}).get("null_value")))
    return found.drop(columns="influence")


def measure_all(rows: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(
        by_levels(fits, partial(_measured, table_name(*design), None))
        for design, fits in rows.groupby(["scenario", "mechanism"])
    )


def _measured(table: str, null_value: float | None, rows: pd.DataFrame) -> pd.DataFrame:
    further = rows.columns.difference([*RESERVED_COLUMNS, *factors_in(rows)], sort=False)
    rows = rows.sort_values(["n", "lambda_a"], na_position="first", kind="stable")
    records = []
    for (*design, n, lam, method), fits in rows.groupby(KEYS[1:-1], sort=False, dropna=False):
        used = fits[fits["status"] == "ok"]
        cell, numbers = (
            (table, *design, str(n), lambda_label(lam), method),
            used["replicate"].to_numpy(),
        )
        for name, found in (measures_of(used) | _rejection(used, null_value)).items():
            records.append((*cell, name, *found.record(numbers, len(fits)), ""))
        for name in further:
            if (given := np.isfinite(values := used[name].to_numpy(float))).any():
                found = mean_of(values[given])
                records.append(
                    (*cell, f"mean_{name}", *found.record(numbers[given], len(fits)), "")
                )
    return pd.DataFrame(records, columns=[*KEYS, *MEASURED, "artefact"])


def measures_of(fits: pd.DataFrame) -> dict[str, Measure]:
    """Compute every measure of one method's fits in one cell.

    A method that leaves out its interval, even once, has none of the measures that need it.
    """
    estimate, se, lower, upper, truth = (
        fits[column].to_numpy() for column in ("estimate", "se", "lower", "upper", "truth")
    )
    return {
        "bias": mean_of(estimate - truth),
        "rmse": root_mean_square(estimate - truth),
        "ciw": mean_of(upper - lower),
        "coverage": _share_within(lower, upper, truth),
        "empirical_se": standard_deviation(estimate),
        "model_se": root_mean_square(se),
        "model_se_error": relative_error(se, estimate),
        "bias_eliminated_coverage": _share_within(lower, upper, mean_of(estimate).value),
    }


def _share_within(lower: Floats, upper: Floats, value: Floats | float) -> Measure:
    return Measure() if np.isnan(lower).any() else proportion((lower <= value) & (value <= upper))


def _rejection(fits: pd.DataFrame, null_value: float | None) -> dict[str, Measure]:
    """Judge by the method's p-values or, if it gives none, by its intervals."""
    if "p_value" in fits and (given := fits["p_value"].notna()).any():
        return {"rejection": proportion(fits["p_value"] < _LEVEL) if given.all() else Measure()}
    if null_value is None:
        return {}
    kept = _share_within(fits["lower"].to_numpy(), fits["upper"].to_numpy(), null_value)
    return {"rejection": kept.times(-1, 1 - kept.value)}
