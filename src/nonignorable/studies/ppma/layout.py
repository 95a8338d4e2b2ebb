"""The PPMA tables, in the supplement's layout and units."""

import re

import pandas as pd

from nonignorable.studies.measures import widen
from nonignorable.studies.study import TableTitle
from nonignorable.typeset import Table, lambda_text, number, without_repeats

HEADINGS = {"bias": "Bias", "rmse": "RMSE", "ciw": "CIW", "noncoverage": "Non-coverage"}
LABELS = {"n": "n", "lambda_a": "λ_A", "method": "Method"}
UNITS = "Bias, RMSE and interval width (CIW) are × 1000; non-coverage is a count in 1000."
#: Our name for each method that the supplement's tables label otherwise than its text does.
ALIASES = {"S-BNPM": "S-PPMA", "BNPM-ML": "PPMA-ML", "BNPM-BAYES": "PPMA-BAYES"}
#: The supplement prints every measure times this.
PRINTED_UNIT = 1000


def legend(table: str) -> str:
    """Only the supplement's own tables, 1a to 6e, have other labels there."""
    if not re.fullmatch("[1-6][a-e]", table):
        return ""
    return "The supplement labels the three PPMA methods S-BNPM, BNPM-ML and BNPM-BAYES."


def as_printed(measures: pd.DataFrame) -> pd.DataFrame:
    coverage = measures["measure"] == "coverage"
    printed = measures.assign(
        measure=measures["measure"].mask(coverage, "noncoverage"),
        value=PRINTED_UNIT * measures["value"].mask(coverage, 1 - measures["value"]),
        mcse=PRINTED_UNIT * measures["mcse"],
    )
    return printed[printed["measure"].isin(HEADINGS)]


def lay_out(table: TableTitle, measures: pd.DataFrame) -> tuple[Table, pd.DataFrame]:
    values = widen(as_printed(measures), list(LABELS), ["mcse"])
    values.insert(7, "coverage", PRINTED_UNIT - values["noncoverage"])
    values.insert(12, "coverage_mcse", values["noncoverage_mcse"])
    rows = [
        [
            *(row["n"], lambda_text(row["lambda_a"]), row["method"]),
            *(table.cell(row[name], row[f"{name}_mcse"]) for name in HEADINGS),
            *(number(row[count]) for count in ("used", "failed")),
        ]
        for row in values.to_dict("records")
    ]
    caption = f"Table {table.name}. {table.title}. {UNITS} {legend(table.name)}".rstrip()
    header = [*LABELS.values(), *HEADINGS.values(), "Used", "Failed"]
    return Table(caption, header, without_repeats(rows, 2), labels=3), values


def audit_coverage(measures: pd.DataFrame, marked: list[float]) -> pd.DataFrame:
    keys = ["scenario", "mechanism", *LABELS]
    names = {"coverage_mcse": "mcse", "ciw": "width", "used": "replications"}
    values = widen(measures, keys, ["mcse"]).rename(columns=names)
    return values[[*keys, "coverage", "mcse", "width", "replications", "failed"]].assign(
        marked=marked
    )


def audit_table(coverage: pd.DataFrame, published: pd.DataFrame) -> Table:
    """The library's coverage beside that of the published method that it corrects."""
    keys = ["scenario", "mechanism", *LABELS]
    missed = published.query("measure == 'noncoverage'").set_index(keys)["value"]
    studied = {"ml": "PPMA-ML", "bayes": "PPMA-BAYES", "spline": "S-PPMA"}
    rows = []
    for row in coverage.itertuples():
        printed = missed[row.scenario, row.mechanism, row.n, row.lambda_a, studied[row.method]]
        cells = (
            number(v, 1)
            for v in (100 - printed / 10, 100 * row.coverage, 100 * row.mcse, 100 * row.marked)
        )
        rows.append([row.scenario + row.mechanism, lambda_text(row.lambda_a), row.method, *cells])
    caption = (
        "Coverage of 95% intervals (%) at n = 400 under the right λ, and how often (%) "
        "the library marks a row because the normal model does not fit."
    )
    return Table(
        caption, ["Design", "λ_A", "Method", "Published", "Library", "MCSE", "Marked"], rows, 3
    )
