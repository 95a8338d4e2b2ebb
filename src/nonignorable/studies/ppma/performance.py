"""Each method's performance in the PPMA study, alone and paired on the same data sets."""

import hashlib
import json
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.presentation.typeset import Table
from nonignorable.store.recipe import without_paths
from nonignorable.store.shards import Shard
from nonignorable.studies.factors import LEVELS, by_levels, factors_in, with_factors
from nonignorable.studies.layouts import usual_table
from nonignorable.studies.measures import (
    MEASURED,
    Measure,
    mean_of,
    proportion,
    relative_error,
    relative_precision,
    root_mean_square,
    standard_deviation,
)
from nonignorable.studies.ppma.design import (
    LAMBDA_FREE,
    RESERVED_COLUMNS,
    lambda_label,
    reference_among,
    table_name,
)

KEYS = ["table", "scenario", "mechanism", "n", "lambda_a", "method", "measure"]
#: The level of the tests behind the measure `rejection`.
_LEVEL = 0.05
_DATA_SET = ["scenario", "mechanism", "n", "generator", "seed", "replicate"]
_CELL = ["scenario", "mechanism", "n", "lambda_a", "method"]
_MEASURES = ["bias", "mse", "ciw", "coverage", "relative_precision"]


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


def paired_differences(rows: pd.DataFrame, reference: str = "S-PPMA") -> pd.DataFrame:
    """Compare each method with `reference`, on the data sets that they share.

    Parameters
    ----------
    rows : DataFrame
        Rows of the PPMA study, as `load_replicates` gives them.
    reference : str, optional
        A method. It is met at the same λ or, by a method that has none, at each. If the rows
        lack the default, S-PPMA, their first method takes its place.

    Returns
    -------
    DataFrame
        A row per cell, method and measure, with ``value`` and its ``mcse``. The measures "bias",
        "mse", "ciw" and "coverage" are the method's minus the reference's, and "relative_precision"
        is 100 × (the reference's variance / the method's − 1).
        Only the data sets on which both methods succeeded are ``used``; the rest count as
        ``failed``.
    """
    if not set(_DATA_SET) <= set(rows):
        raise InputError('Give the rows as load_replicates(results_dir, "ppma") does.')
    varied = [LEVELS] if LEVELS in rows else []
    if (rows.groupby([*_DATA_SET[:3], *varied], dropna=False)["generator"].nunique() > 1).any():
        raise InputError(
            "These rows come from different versions of one design. Run all its cells again, or "
            "keep the rows of one `generator`."
        )
    is_reference = rows["method"] == reference_among(list(rows["method"].unique()), reference)
    scores = rows[[*_DATA_SET, *varied, "lambda_a", "method"]].assign(
        bias=rows["estimate"] - rows["truth"],
        ciw=rows["upper"] - rows["lower"],
        mse=(rows["estimate"] - rows["truth"]) ** 2,
        coverage=rows["truth"]
        .between(rows["lower"], rows["upper"])
        .astype(float)
        .mask(rows["lower"].isna()),
        ok=rows["status"] == "ok",
    )
    pairs = scores[~is_reference].merge(scores[is_reference], on=_DATA_SET, suffixes=("", "_0"))
    pairs["lambda_a"] = pairs["lambda_a"].fillna(pairs["lambda_a_0"])
    pairs = pairs[pairs["lambda_a_0"].isna() | (pairs["lambda_a"] == pairs["lambda_a_0"])]
    # Levels keep the order that they came in.
    pairs["order"] = pd.factorize(pairs[LEVELS])[0] if varied else 0
    pairs = pairs.sort_values(
        [*_CELL[:2], "order", *_CELL[2:-1]], na_position="first", kind="stable"
    )
    records, keys = [], [*_CELL[:2], *varied, *_CELL[2:]]
    for cell, fits in pairs.groupby([*keys, "method_0"], sort=False, dropna=False):
        used = fits[fits["ok"] & fits["ok_0"]]
        for name, (value, mcse, *_) in _differences(used).items():
            records.append((*cell, name, value, mcse, len(used), len(fits) - len(used)))
    columns = [*keys, "reference", "measure", "value", "mcse", "used", "failed"]
    return with_factors(pd.DataFrame(records, columns=columns), rows)


def _differences(pairs: pd.DataFrame) -> dict[str, Measure]:
    def minus(name: str) -> Measure:
        return mean_of((pairs[name] - pairs[f"{name}_0"]).to_numpy())

    precision = relative_precision(pairs["bias"].to_numpy(), pairs["bias_0"].to_numpy())
    return {name: minus(name) for name in _MEASURES[:-1]} | {_MEASURES[-1]: precision}


def paired_table(title: str, differences: pd.DataFrame) -> Table:
    """Lay out the paired differences, with their Monte Carlo errors."""
    if differences.empty:
        raise InputError("A paired table needs another method beside the reference.")
    caption = (
        f"{title}. Each method minus {differences['reference'].iloc[0]}, on the data sets on which "
        "both succeeded. Relative precision is the gain in 1 / variance."
    )
    texts = {
        "n": differences["n"].astype(str),
        "lambda_a": differences["lambda_a"].map(lambda_label),
    }
    keys = [*_CELL, "measure"]
    return usual_table(
        caption, differences.assign(**texts), keys, _CELL[2:], [*_MEASURES, "failed"]
    )
