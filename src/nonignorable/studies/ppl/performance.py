"""Means of the criteria over replicates, and how often each criterion picks the true model."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from nonignorable.arrays import Floats
from nonignorable.studies.measures import (
    SD,
    VALUES,
    Measure,
    mean_of,
    proportion,
    standard_deviation,
)
from nonignorable.studies.ppl.design import loss_table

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
#: The column that names an artefact, and the prefix of the criteria with it. The simpler is first.
_EMULATIONS = [("rounding", "rounded_"), ("artefact", "as_printed_")]
Records = Iterator[tuple[Any, ...]]


def measure(table: str, rows: pd.DataFrame) -> pd.DataFrame:
    special = {"S.2": _example, "S.3": _dic, "picks": _picks}
    records = [(table, *record, "") for record in special.get(table, _losses)(rows)]
    for column, prefix in _EMULATIONS if table not in ("S.2", "picks") else []:
        for artefact, cells in rows[rows[column] != ""].groupby(column):
            emulated = cells.filter(like=prefix)
            emulated.columns = emulated.columns.str.removeprefix(prefix)
            labels = cells[["truth", "n", "model", "status"]]
            fits = labels.join(emulated).reindex(columns=cells.columns)
            found = (_printed_dic if table == "S.3" else _losses)(fits)
            records += [(table, *record, artefact) for record in found if not pd.isna(record[5])]
    return pd.DataFrame(records, columns=KEYS + VALUES)


def measure_all(rows: pd.DataFrame) -> pd.DataFrame:
    records = [("S.3", *record, "") for record in _dic(rows)]
    for (truth, n), fits in rows.groupby(["truth", "n"]):
        records += [(loss_table(truth, n), *record, "") for record in _losses(fits, sds=False)]
    return pd.DataFrame(records, columns=KEYS + VALUES)


def _cells(rows: pd.DataFrame) -> Iterator[tuple[tuple[str, str, str], pd.DataFrame]]:
    for (truth, n, model), fits in rows.groupby(["truth", "n", "model"], sort=False):
        yield (truth, str(n), model), fits


def _measured(
    fits: pd.DataFrame, column: str, measure: Callable[[Floats], Measure] = mean_of
) -> tuple[Any, ...]:
    values = fits[column].to_numpy()[(fits["status"] == "ok").to_numpy()]
    return *measure(values), len(values), len(fits) - len(values)


def _dic_parts(fits: pd.DataFrame, definition: str) -> Records:
    columns = {"p_d": f"p_d_{definition}", "deviance": "deviance", "dic": f"dic_{definition}"}
    return ((name, *_measured(fits, column)) for name, column in columns.items())


def _printed_dic(rows: pd.DataFrame) -> Records:
    for cell, fits in _cells(rows):
        yield from ((*cell, "", *part) for part in _dic_parts(fits, PRINTED_P_D[cell[2]]))


def _dic(rows: pd.DataFrame) -> Records:
    yield from _printed_dic(rows)
    for cell, fits in _cells(rows):
        yield from ((*cell, "", column, *_measured(fits, column)) for column in BOTH_DEFINITIONS)
        counts = _measured(fits, "ess")[-2:]
        yield *cell, "", "least_ess", *Measure(fits["ess"].min()), *counts
        yield *cell, "", "greatest_r_hat", *Measure(fits["r_hat"].max()), *counts


def _losses(rows: pd.DataFrame, sds: bool = True) -> Records:
    for summary in SUMMARIES:
        for cell, fits in _cells(rows):
            for name, part in (("gof", "gof"), ("complexity", "complexity"), ("c_inf", "loss")):
                column = f"{part}_{summary.lower()}"
                yield *cell, summary, name, *_measured(fits, column)
                if sds:
                    yield *cell, summary, name + SD, *_measured(fits, column, standard_deviation)


def _example(rows: pd.DataFrame) -> Records:
    for model, fits in rows.groupby("model", sort=False):
        for name, value, mcse, _, *counts in _dic_parts(fits, "plug_in"):
            # Among five fits, one usually supplies half the variance. That is no instability.
            yield "growth-hormone", "", model, "", name, value, mcse, False, *counts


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
