"""The PPMA tables, in the supplement's layout."""

import pandas as pd

from nonignorable.studies.plan import Plan
from nonignorable.studies.ppma.grid import lambda_label
from nonignorable.studies.ppma.performance import performance
from nonignorable.studies.ppma.scenarios import Entry
from nonignorable.studies.typeset import Table, lambda_text, number, without_repeats

HEADINGS = {"bias": "Bias", "rmse": "RMSE", "ciw": "CIW", "noncoverage": "Non-coverage"}
UNITS = "Bias, RMSE and interval width (CIW) are × 1000; non-coverage is a count in 1000."


def title_of(entry: Entry) -> str:
    design = entry.design
    title = f"Scenario {design.scenario}, mechanism {design.mechanism}"
    if entry.true_lambda is not None:
        title += f" (λ_T = {lambda_text(lambda_label(entry.true_lambda))})"
    return f"{title}: {entry.description.rstrip('.')}" if entry.description else title


def build_table(plan: Plan, name: str) -> tuple[Table, pd.DataFrame]:
    """The typeset table, and its values in full with their Monte Carlo errors."""
    design = plan.ppma.tables[name]
    records: dict[tuple[str, str, str], dict[str, float]] = {}
    for row in performance(plan, design).itertuples():
        record = records.setdefault((row.n, row.lambda_a, row.method), {})
        record |= {row.measure: row.reproduced, f"{row.measure}_mcse": row.mcse}
        record |= {"used": row.replications, "failed": row.failed}
    measures = [*HEADINGS, "coverage"]
    columns = [*measures, *(f"{measure}_mcse" for measure in measures), "used", "failed"]
    values = pd.DataFrame(
        [(*key, *(record[column] for column in columns)) for key, record in records.items()],
        columns=["n", "lambda_a", "method", *columns],
    )
    rows = [
        [n, lambda_text(lam), method, *(number(record[k]) for k in (*HEADINGS, "used", "failed"))]
        for (n, lam, method), record in records.items()
    ]
    caption = f"Table {name}. {title_of(plan.ppma.entries[design])}. {UNITS}"
    header = ["n", "λ_A", "Method", *HEADINGS.values(), "Used", "Failed"]
    return Table(caption, header, without_repeats(rows, 2), labels=3), values
