"""Laying out the tables of the DIC and loss study as the supplement does."""

import math
from typing import Any

import pandas as pd

from nonignorable.presentation.typeset import (
    Table,
    decimals_for,
    lambda_text,
    number,
    without_repeats,
)
from nonignorable.studies.factors import LEVELS, with_factors
from nonignorable.studies.layouts import usual_table
from nonignorable.studies.measures import widen
from nonignorable.studies.ppl.design import BOTH_DEFINITIONS, DICS, MODELS, PAPER_TRUTHS, SUMMARIES
from nonignorable.studies.ppl.performance import KEYS, printed_p_d
from nonignorable.studies.study import TableTitle

DIC_HEADINGS = {"p_d": "pD", "deviance": "Mean deviance", "dic": "DIC"}
LOSS_HEADINGS = {"gof": "GOF", "complexity": "Complexity", "c_inf": "C_∞"}
_BUILT_IN = {*DIC_HEADINGS, *BOTH_DEFINITIONS, "least_ess", "greatest_r_hat"}
_P_D_NAMES = {"plug_in": "plug-in", "variance": "variance"}
_LABELS = {
    "S.2": {"model": "Model"},
    "S.3": {"truth": "Truth", "n": "n", "model": "Model"},
}
_FORMULAS = (
    "T1 = r_K y_K − y_1, T2 = r_K (y_K − y_1), T3 = y_S − r_2 y_1 and T4 = T3², where K is the "
    "final visit, S is the last one seen, and r_j is 1 if visit j was seen and otherwise 0."
)
_P_D_TEXT = (
    "pD is by plug-in for selection models and half the variance of the deviance for all others."
)
Built = tuple[Table, pd.DataFrame]


def row_labels(table: str) -> dict[str, str]:
    return _LABELS.get(table, {"summary": "T", "model": "Model"})


def legend(table: str, measures: pd.DataFrame) -> str:
    """Give a loss table's formulas, and the count of any data sets that were discarded."""
    sentences = [] if table in (*_LABELS, "picks") else [_FORMULAS]
    ruled = measures[(measures["measure"] == "redrawn") & measures["truth"].isin(PAPER_TRUTHS)]
    if len(ruled):
        sentences.append(
            f"Under {' and '.join(ruled['truth'].unique())}, a data set is drawn again if a "
            f"pattern has under four subjects: {ruled['value'].sum():,.0f} were, to keep "
            f"{ruled['used'].sum():,.0f}."
        )
    return " ".join(sentences)


def decimals_of(summary: str) -> int:
    return 0 if summary == "T4" else 1


def as_printed(measures: pd.DataFrame) -> pd.DataFrame:
    """Keep the kinds of measure that the supplement prints, and a user's criteria beside them."""
    is_own = (measures["table"] == "S.3") & ~measures["measure"].isin({*_BUILT_IN, "redrawn"})
    return measures[measures["measure"].isin([*DIC_HEADINGS, *LOSS_HEADINGS, "c_k"]) | is_own]


def lay_out(table: TableTitle, measures: pd.DataFrame) -> Built:
    """Lay out one table. It shows the right posterior, whatever is emulated beside it."""
    measures = measures[measures["artefact"] == ""]
    build = _picks_table if table.name == "picks" else _loss_table
    laid_out, values = (_dic_table if table.name in _LABELS else build)(table, measures)
    if LEVELS in measures or not measures["truth"].isin([*PAPER_TRUTHS, "growth-hormone"]).any():
        laid_out = _own_table(table, measures)
    return laid_out.adding(legend(table.name, measures)), with_factors(values, measures)


def _own_table(table: TableTitle, measures: pd.DataFrame) -> Table:
    """Lay out the table of a user's own truths."""
    caption, rows = f"Table {table.name}. {table.title}.", ["truth", "n", "model"]
    fields: dict[str, Any] = {"mcse": table.errors}
    measures = measures[measures["measure"] != "redrawn"]
    if table.name == "picks":
        caption, names = f"{caption} {_contest_of(table, measures)}", ["picked"]
        labels = dict(zip(DICS, ("DIC", "Plug-in", "Variance"), strict=True))
        labels |= {
            name: name.removeprefix("Loss ") for name in measures["summary"] if name not in DICS
        }
        fields |= {
            "columns": ["summary"],
            "labels": {k: v for k, v in labels.items() if k in {*measures["summary"]}},
        }
    elif table.name == "S.3":
        caption += f" n is the size of each arm. {_P_D_TEXT}"
        # The models share their data sets, so they differ by less than the errors suggest.
        fields["digits"] = dict.fromkeys(DIC_HEADINGS, 1)
        names = [
            *DIC_HEADINGS,
            *(name for name in measures["measure"].unique() if name not in _BUILT_IN),
            "failed",
        ]
    else:
        loss = "c_k" if math.isfinite(table.k) else "c_inf"
        weight = f"k / (k + 1) × GOF, with k = {table.k:g}" if loss == "c_k" else "GOF"
        caption += f" The loss is complexity + {weight}."
        rows, names = ["summary", "model"], ["gof", "complexity", loss]
        fields["labels"] = {"summary": "T"}
    return usual_table(caption, measures, KEYS, rows, names, **fields)


def _contest_of(table: TableTitle, measures: pd.DataFrame) -> str:
    """Say which models compete, and by what."""
    models = [model for model in measures["model"].unique() if model]
    text = (
        f"The candidates are {', '.join(models)}. DIC takes the plug-in pD for selection models "
        "and half the deviance's variance for mixtures; the next two columns take one for all. "
        f"T1 to T4 are the losses at k = {lambda_text(f'{table.k:g}')}."
    )
    if own := [model for model in models if model not in MODELS]:
        text += f" With no plug-in pD, {' and '.join(own)} cannot be picked by that DIC."
    if measures["failed"].any():
        text += " A data set counts only if every candidate has the criterion there."
    return text


def _keys(measures: pd.DataFrame, *keys: str) -> list[str]:
    return [*measures.columns.intersection([LEVELS]), *keys]


def _dic_table(table: TableTitle, measures: pd.DataFrame) -> Built:
    labels = row_labels(table.name)
    measures = measures[measures["measure"] != "redrawn"]
    values = widen(measures, _keys(measures, *labels), ["mcse"])
    own = [name for name in measures["measure"].unique() if name not in _BUILT_IN]
    values = values.drop(columns=["least_ess_mcse", "greatest_r_hat_mcse"], errors="ignore")
    caption = f"Table {table.name}. {table.title}."
    if table.name == "S.3":
        values["p_d_definition"] = values["model"].map(printed_p_d)
        caption += f" n is the size of each arm. As in the paper, {_P_D_TEXT}"
    else:
        values["p_d_definition"] = "plug_in"
    for row in measures[measures["measure"].isin(own) & (measures["failed"] > 0)].itertuples():
        caption += (
            f" The mean {row.measure} of {row.model} under {row.truth} at n = {row.n} leaves out "
            f"{row.failed} failures."
        )
    rows = [
        [
            *(row[label] for label in labels),
            *(table.cell(row[name], row[f"{name}_mcse"], 1) for name in DIC_HEADINGS),
            *(
                table.cell(
                    row[name], row[f"{name}_mcse"], max(decimals_for(row[f"{name}_mcse"]), 1)
                )
                for name in own
            ),
            *map(str, (_P_D_NAMES[row["p_d_definition"]], row["used"], row["failed"])),
        ]
        for row in values.to_dict("records")
    ]
    header = [*labels.values(), *DIC_HEADINGS.values(), *own, "pD by", "Used", "Failed"]
    return Table(caption, header, without_repeats(rows, len(labels) - 1), len(labels)), values


def _loss_table(table: TableTitle, measures: pd.DataFrame) -> Built:
    printed = as_printed(measures)
    printed = printed.assign(sd=printed["mcse"] * printed["used"].astype(float) ** 0.5)
    values = widen(printed, _keys(measures, "summary", "model"), ["sd", "mcse"])
    rows = []
    for row in values.to_dict("records"):
        digits = decimals_of(row["summary"])
        if row["summary"] not in SUMMARIES:
            # A user's summary may be of any size.
            digits = decimals_for(values.loc[values["summary"] == row["summary"], "gof_mcse"].min())
        cells = [
            table.cell(row[m], row[f"{m}_mcse"], digits)
            + ("" if table.errors else f" ({number(row[f'{m}_sd'], digits)})")
            for m in LOSS_HEADINGS
        ]
        rows.append([row["summary"], row["model"], *cells, str(row["used"]), str(row["failed"])])
    shown = "mean" if table.errors else "mean (SD)"
    caption = f"Table {table.name}. {table.title}: {shown} over replications."
    header = ["T", "Model", *LOSS_HEADINGS.values(), "Used", "Failed"]
    return Table(caption, header, without_repeats(rows, 1), labels=2), values


def _picks_table(table: TableTitle, measures: pd.DataFrame) -> Built:
    names = {"summary": "criterion", "value": "share", "used": "replications"}
    values = measures.query("measure == 'picked'").rename(columns=names)
    contests = values.groupby(_keys(values, "truth", "n", "criterion"), sort=False)["model"]
    values = values.assign(candidates=contests.transform(" ".join))
    redrawn = measures.query("measure == 'redrawn'").astype({"value": int})
    values = values.merge(
        redrawn[_keys(values, "truth", "n", "value")].rename(columns={"value": "redrawn"})
    )
    columns = ["truth", "n", "criterion", "share", "mcse", "replications", "failed", "redrawn"]
    values = values[_keys(values, *columns, "model", "candidates")]
    criteria = list(dict.fromkeys([*DICS, *values["criterion"]]))
    rows = []
    for labels, group in values.groupby(["truth", "n", "model"], sort=False):
        shares = 100 * group.drop_duplicates("criterion").set_index("criterion")[
            ["share", "mcse"]
        ].reindex(criteria)
        counts = group["replications"].min(), group["failed"].max(), group["redrawn"].iloc[0]
        rows.append([*labels, *map(table.cell, shares["share"], shares["mcse"]), *map(str, counts)])
    caption = f"{table.title}. {_contest_of(table, measures)}"
    header = ["Truth", "n", "Model", "DIC", "Plug-in", "Variance"]
    header += [
        *(name.removeprefix("Loss ") for name in criteria[len(DICS) :]),
        "Used",
        "Failed",
        "Redrawn",
    ]
    return Table(caption, header, without_repeats(rows, 2), labels=3), values
