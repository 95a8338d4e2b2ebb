"""Means of the criteria over replicates, and how often each criterion picks the true model."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from nonignorable.studies.measures import mean_of, proportion
from nonignorable.studies.plan import Plan
from nonignorable.studies.ppl.grid import loss_table

KEYS = ["table", "truth", "n", "model", "summary", "measure"]
_VALUES = ["reproduced", "mcse", "dominated", "sd", "replications", "failed"]
SUMMARIES = ("T1", "T2", "T3", "T4")
#: The definition of pD behind each model's rows of Table S.3.
PRINTED_P_D = {"SM0": "plug_in", "SM": "plug_in", "MM1": "variance", "MM2": "variance"}
#: The shard's column behind each criterion; "{}" stands for the model's printed definition.
CRITERIA = {
    "DIC as printed": "dic_{}",
    "DIC, plug-in pD": "dic_plug_in",
    "DIC, variance pD": "dic_variance",
    **{f"Loss {summary}": f"loss_{summary.lower()}" for summary in SUMMARIES},
}


def simulation_means(plan: Plan, *settings: tuple[str, int]) -> pd.DataFrame:
    """A row per number of Table S.3 and of the loss tables. The keys are text."""
    records = []
    for job in plan.ppl.simulation_jobs(*settings):
        truth, n, model = (job.settings[key] for key in ("truth", "n", "model"))
        rows, cell = plan.read(job), (truth, str(n), model)
        for measure, values in _dic_parts(rows, PRINTED_P_D[model]):
            records.append(("S.3", *cell, "", measure, *values))
        for summary in SUMMARIES:
            for measure, part in (("gof", "gof"), ("complexity", "complexity"), ("c_inf", "loss")):
                values = summarise(rows, f"{part}_{summary.lower()}")
                records.append((loss_table(truth, n), *cell, summary, measure, *values))
    return pd.DataFrame(records, columns=KEYS + _VALUES)


def example_means(plan: Plan, correlation: float | None = None) -> pd.DataFrame:
    """A row per number of Table S.2, at the configured correlation unless one is given."""
    rows = plan.read(plan.ppl.growth_job())
    if plan.ppl.uses_surrogate:
        wanted = plan.ppl.growth["correlation"] if correlation is None else correlation
        rows = rows[rows["correlation"] == wanted]
    records = [
        ("S.2", "growth-hormone", "", model, "", measure, *values)
        for model, fits in rows.groupby("model", sort=False)
        for measure, values in _dic_parts(fits, "plug_in")
    ]
    # Among five fits, one usually supplies half the variance; that says nothing of instability.
    return pd.DataFrame(records, columns=KEYS + _VALUES).assign(dominated=False)


def performance(plan: Plan) -> pd.DataFrame:
    if not plan.ppl.truths:
        return pd.DataFrame(columns=KEYS + _VALUES)
    return pd.concat([example_means(plan), simulation_means(plan)], ignore_index=True)


def picks(plan: Plan) -> pd.DataFrame:
    """The share of data sets in which each criterion is smallest for the true model.

    It is NaN unless the true model and another were fitted.
    """
    records = []
    for truth, n in plan.ppl.settings:
        fits = {model: plan.read(plan.ppl.job(truth, n, model)) for model in plan.ppl.models}
        usable = {
            m: rows[rows["status"] == "ok"].set_index("replicate") for m, rows in fits.items()
        }
        any_model = fits[plan.ppl.models[0]]
        redraws = any_model["redraws"].sum()
        for criterion, column in CRITERIA.items():
            values = {m: rows[column.format(PRINTED_P_D[m])] for m, rows in usable.items()}
            table = pd.DataFrame(values).dropna()
            contest = truth in table and len(table.columns) > 1
            share = proportion((table.idxmin(axis=1) == truth).to_numpy()[: len(table) * contest])
            counts = (len(table), len(any_model) - len(table), redraws)
            records.append((truth, n, criterion, share.value, share.mcse, *counts))
    columns = ["truth", "n", "criterion", "share", "mcse", "replications", "failed", "redrawn"]
    return pd.DataFrame(records, columns=columns)


def summarise(rows: pd.DataFrame, column: str) -> tuple[Any, ...]:
    """One column's mean as a measure, its SD, and its used and failed counts."""
    values = rows[column].to_numpy()[(rows["status"] == "ok").to_numpy()]
    mean = mean_of(values)
    return *mean, mean.mcse * math.sqrt(len(values)), len(values), len(rows) - len(values)


def _dic_parts(rows: pd.DataFrame, definition: str) -> Iterator[tuple[str, tuple[Any, ...]]]:
    columns = {"p_d": f"p_d_{definition}", "deviance": "deviance", "dic": f"dic_{definition}"}
    return ((measure, summarise(rows, column)) for measure, column in columns.items())
