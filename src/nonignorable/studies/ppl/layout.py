"""The tables of the DIC and predictive loss study, in the supplement's layout."""

import numpy as np
import pandas as pd

from nonignorable.studies.measures import widen
from nonignorable.studies.ppl.performance import PRINTED_P_D, SUMMARIES
from nonignorable.studies.study import TableTitle
from nonignorable.typeset import Table, number, without_repeats

DIC_HEADINGS = {"p_d": "pD", "deviance": "Mean deviance", "dic": "DIC"}
LOSS_HEADINGS = {"gof": "GOF", "complexity": "Complexity", "c_inf": "C_∞"}
_P_D_NAMES = {"plug_in": "plug-in", "variance": "variance"}
_LABELS = {
    "S.2": {"model": "Model"},
    "S.3": {"truth": "Truth", "n": "n", "model": "Model"},
}
_FORMULAS = (
    "T1 = r_K y_K − y_1, T2 = r_K (y_K − y_1), T3 = y_S − r_2 y_1 and T4 = T3², where K is the "
    "final visit, S is the last one seen, and r_j is 1 if visit j was seen and otherwise 0."
)
Built = tuple[Table, pd.DataFrame]


def row_labels(table: str) -> dict[str, str]:
    return _LABELS.get(table, {"summary": "T", "model": "Model"})


def legend(table: str) -> str:
    return "" if table in _LABELS else _FORMULAS


def decimals_of(summary: str) -> int:
    return 0 if summary == "T4" else 1


def as_printed(measures: pd.DataFrame) -> pd.DataFrame:
    measures = measures[measures["measure"].isin(DIC_HEADINGS | LOSS_HEADINGS)]
    return measures.assign(sd=measures["mcse"] * np.sqrt(measures["used"].astype(float)))


def lay_out(table: TableTitle, measures: pd.DataFrame) -> Built:
    """The tables show the right posterior, whatever is emulated beside it."""
    measures = measures[measures["artefact"] == ""]
    if table.name == "picks":
        return _picks_table(table, measures)
    if table.name in _LABELS:
        return _dic_table(table, measures)
    return _loss_table(table, measures)


def _dic_table(table: TableTitle, measures: pd.DataFrame) -> Built:
    labels = row_labels(table.name)
    values = widen(measures, list(labels), ["mcse"])
    values = values.drop(columns=["least_ess_mcse", "greatest_r_hat_mcse"], errors="ignore")
    caption = f"Table {table.name}. {table.title}."
    if table.name == "S.3":
        values["p_d_definition"] = values["model"].map(PRINTED_P_D)
        caption += (
            " n is the size of each arm. As in print, pD is by plug-in for selection models and "
            "half the variance of the deviance for mixtures."
        )
    else:
        values["p_d_definition"] = "plug_in"
    rows = [
        [
            *(row[label] for label in labels),
            *(table.cell(row[name], row[f"{name}_mcse"], 1) for name in DIC_HEADINGS),
            *map(str, (_P_D_NAMES[row["p_d_definition"]], row["used"], row["failed"])),
        ]
        for row in values.to_dict("records")
    ]
    header = [*labels.values(), *DIC_HEADINGS.values(), "pD by", "Used", "Failed"]
    return Table(caption, header, without_repeats(rows, len(labels) - 1), len(labels)), values


def _loss_table(table: TableTitle, measures: pd.DataFrame) -> Built:
    values = widen(as_printed(measures), ["summary", "model"], ["sd", "mcse"])
    rows = []
    for row in values.to_dict("records"):
        digits = decimals_of(row["summary"])
        cells = [
            table.cell(row[m], row[f"{m}_mcse"], digits)
            + ("" if table.errors else f" ({number(row[f'{m}_sd'], digits)})")
            for m in LOSS_HEADINGS
        ]
        rows.append([row["summary"], row["model"], *cells, str(row["used"]), str(row["failed"])])
    shown = "mean" if table.errors else "mean (SD)"
    caption = f"Table {table.name}. {table.title}: {shown} over replications. {_FORMULAS}"
    header = ["T", "Model", *LOSS_HEADINGS.values(), "Used", "Failed"]
    return Table(caption, header, without_repeats(rows, 1), labels=2), values


def _picks_table(table: TableTitle, measures: pd.DataFrame) -> Built:
    names = {"summary": "criterion", "value": "share", "used": "replications"}
    values = measures.query("measure == 'picked'").rename(columns=names)
    values = values[["truth", "n", "criterion", "share", "mcse", "replications", "failed"]]
    redrawn = measures.query("measure == 'redrawn'").astype({"value": int})
    values = values.merge(redrawn[["truth", "n", "value"]].rename(columns={"value": "redrawn"}))
    rows = [
        [
            *setting,
            *map(table.cell, 100 * group["share"], 100 * group["mcse"]),
            *(str(group[count].iloc[0]) for count in ("replications", "redrawn")),
        ]
        for setting, group in values.groupby(["truth", "n"], sort=False)
    ]
    caption = (
        f"{table.title}. The three DICs take pD as printed, by plug-in and by variance; T1 to T4 "
        "are C_∞. Redrawn counts the data sets that were discarded for a pattern of under four "
        "subjects."
    )
    header = ["Truth", "n", "DIC", "Plug-in", "Variance", *SUMMARIES, "Used", "Redrawn"]
    return Table(caption, header, without_repeats(rows, 1), labels=2), values
