"""Means of the criteria over replicates, and how often each criterion picks the true model."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from nonignorable.studies.measures import VALUES, Measure, mean_of, proportion

KEYS = ["table", "truth", "n", "model", "summary", "measure"]
SUMMARIES = ("T1", "T2", "T3", "T4")
#: The definition of pD behind each model's rows of Table S.3.
PRINTED_P_D = {"SM0": "plug_in", "SM": "plug_in", "MM1": "variance", "MM2": "variance"}
BOTH_DEFINITIONS = ("p_d_plug_in", "p_d_variance", "dic_plug_in", "dic_variance")
#: The shard's column behind each criterion; "{}" stands for the model's printed definition.
CRITERIA = {
    "DIC as printed": "dic_{}",
    "DIC, plug-in pD": "dic_plug_in",
    "DIC, variance pD": "dic_variance",
    **{f"Loss {summary}": f"loss_{summary.lower()}" for summary in SUMMARIES},
}
Records = Iterator[tuple[Any, ...]]


def measure(table: str, rows: pd.DataFrame) -> pd.DataFrame:
    special = {"S.2": _example, "S.2-correlations": _correlations, "S.3": _dic, "picks": _picks}
    records = [(table, *record) for record in special.get(table, _losses)(rows)]
    return pd.DataFrame(records, columns=KEYS + VALUES)


def _cells(rows: pd.DataFrame) -> Iterator[tuple[tuple[str, str, str], pd.DataFrame]]:
    for (truth, n, model), fits in rows.groupby(["truth", "n", "model"], sort=False):
        yield (truth, str(n), model), fits


def _mean(fits: pd.DataFrame, column: str) -> tuple[Any, ...]:
    values = fits[column].to_numpy()[(fits["status"] == "ok").to_numpy()]
    return *mean_of(values), len(values), len(fits) - len(values)


def _dic_parts(fits: pd.DataFrame, definition: str) -> Records:
    columns = {"p_d": f"p_d_{definition}", "deviance": "deviance", "dic": f"dic_{definition}"}
    return ((name, *_mean(fits, column)) for name, column in columns.items())


def _dic(rows: pd.DataFrame) -> Records:
    for cell, fits in _cells(rows):
        yield from ((*cell, "", *part) for part in _dic_parts(fits, PRINTED_P_D[cell[2]]))
        yield from ((*cell, "", column, *_mean(fits, column)) for column in BOTH_DEFINITIONS)
        counts = _mean(fits, "ess")[-2:]
        yield *cell, "", "least_ess", *Measure(fits["ess"].min()), *counts
        yield *cell, "", "greatest_r_hat", *Measure(fits["r_hat"].max()), *counts


def _losses(rows: pd.DataFrame) -> Records:
    for summary in SUMMARIES:
        for cell, fits in _cells(rows):
            for name, part in (("gof", "gof"), ("complexity", "complexity"), ("c_inf", "loss")):
                yield *cell, summary, name, *_mean(fits, f"{part}_{summary.lower()}")


def _example(rows: pd.DataFrame, summary: str = "") -> Records:
    """At the first correlation, if there are several."""
    _, rows = next(iter(rows.groupby("correlation", sort=False, dropna=False)))
    for model, fits in rows.groupby("model", sort=False):
        for name, value, mcse, _, *counts in _dic_parts(fits, "plug_in"):
            # Among five fits, one usually supplies half the variance. That is no instability.
            yield "growth-hormone", "", model, summary, name, value, mcse, False, *counts


def _correlations(rows: pd.DataFrame) -> Records:
    for correlation, fits in rows.groupby("correlation"):
        yield from _example(fits, str(correlation))


def _picks(rows: pd.DataFrame) -> Records:
    """The share of data sets in which each criterion is smallest for the true model.

    It is NaN unless the true model and another were fitted.
    """
    for (truth, n), setting in rows.groupby(["truth", "n"], sort=False):
        data_sets = setting.drop_duplicates("replicate")
        usable = setting[setting["status"] == "ok"].set_index("replicate").groupby("model")
        for criterion, column in CRITERIA.items():
            by_model = {model: fits[column.format(PRINTED_P_D[model])] for model, fits in usable}
            values, share = pd.DataFrame(by_model).dropna(), Measure()
            if truth in values and len(values.columns) > 1:
                share = proportion((values.idxmin(axis=1) == truth).to_numpy())
            counts = len(values), len(data_sets) - len(values)
            yield truth, str(n), truth, criterion, "picked", *share, *counts
        yield truth, str(n), "", "", "redrawn", *Measure(data_sets["redraws"].sum()), *counts
