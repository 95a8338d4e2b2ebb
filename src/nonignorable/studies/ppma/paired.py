"""This module compares methods on the data sets that they share."""

import pandas as pd

from nonignorable.errors import InputError
from nonignorable.names import unaliased
from nonignorable.presentation.typeset import (
    ERRORS_TEXT,
    Table,
    decimals_for,
    lambda_text,
    with_error,
    without_repeats,
)
from nonignorable.studies.factors import LEVELS, factors_in, levels_in, with_factors
from nonignorable.studies.measures import mean_of
from nonignorable.studies.ppma.design import ALIASES, lambda_label
from nonignorable.studies.ppma.layout import LABELS, PRINTED_UNIT

_DATA_SET = ["scenario", "mechanism", "n", "generator", "seed", "replicate"]
_CELL = ["scenario", "mechanism", "n", "lambda_a", "method"]
_MEASURES = {"mse": "MSE", "coverage": "Coverage"}
#: Two methods with one estimate differ by less than this.
_ROUNDING_NOISE = 1e-10


def paired_differences(rows: pd.DataFrame, reference: str = "S-PPMA") -> pd.DataFrame:
    """Compute each method's mean squared error and coverage, minus those of `reference`.

    Parameters
    ----------
    rows : DataFrame
        Rows of the PPMA study, as `load_replicates` gives them.
    reference : str, optional
        A method. It is met at the same λ or, by a method that has none, at each.

    Returns
    -------
    DataFrame
        A row per cell, method and measure ("mse" or "coverage"), with ``value`` and its ``mcse``.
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
    reference = unaliased(reference, ALIASES, rows["method"].unique())
    is_reference = rows["method"].str.lower() == reference.lower()
    if not is_reference.any():
        methods = ", ".join(rows["method"].unique())
        raise InputError(
            f"The reference {reference} (ppma.reference) is not among the methods: {methods}."
        )
    scores = rows[[*_DATA_SET, *varied, "lambda_a", "method"]].assign(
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
        for name in _MEASURES:
            value, mcse, _ = mean_of((used[name] - used[f"{name}_0"]).to_numpy())
            records.append((*cell, name, value, mcse, len(used), len(fits) - len(used)))
    columns = [*keys, "reference", "measure", "value", "mcse", "used", "failed"]
    return with_factors(pd.DataFrame(records, columns=columns), rows)


def paired_table(title: str, differences: pd.DataFrame) -> Table:
    """Lay out the paired differences, with their Monte Carlo errors."""
    if differences.empty:
        raise InputError("A paired table needs another method beside the reference.")
    factors, rows = factors_in(differences), []
    errors = PRINTED_UNIT * differences.groupby("measure", sort=False)["mcse"].max()
    decimals = [max(decimals_for(error), 1) for error in errors.mask(errors < _ROUNDING_NOISE)]
    labelled = differences.assign(**{LEVELS: differences.get(LEVELS, "")})
    groups = labelled.groupby([LEVELS, *LABELS], sort=False, dropna=False)
    for (levels, n, lam, method), pair in groups:
        scaled = PRINTED_UNIT * pair[["value", "mcse"]]
        cells = map(with_error, scaled["value"], scaled["mcse"], decimals)
        counts = [str(pair[count].iloc[0]) for count in ("used", "failed")]
        labels = [*levels_in(levels).values(), str(n), lambda_text(lambda_label(lam)), method]
        rows.append([*labels, *cells, *counts])
    caption = (
        f"{title}. Each method minus {differences['reference'].iloc[0]} on the same data sets, "
        f"× 1000. {ERRORS_TEXT}"
    )
    header = [*factors, *LABELS.values(), *_MEASURES.values(), "Used", "Failed"]
    count = len(factors) + len(LABELS)
    return Table(caption, header, without_repeats(rows, count - 1), count)
