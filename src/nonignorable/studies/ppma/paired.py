"""This module compares methods on the data sets that they share."""

import pandas as pd

from nonignorable.errors import InputError
from nonignorable.presentation.typeset import Table
from nonignorable.studies.factors import LEVELS, with_factors
from nonignorable.studies.layouts import usual_table
from nonignorable.studies.measures import Measure, mean_of, relative_precision
from nonignorable.studies.ppma.design import lambda_label, reference_among

_DATA_SET = ["scenario", "mechanism", "n", "generator", "seed", "replicate"]
_CELL = ["scenario", "mechanism", "n", "lambda_a", "method"]
_MEASURES = ["bias", "mse", "ciw", "coverage", "relative_precision"]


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
