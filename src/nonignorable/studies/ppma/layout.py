"""This module lays out the PPMA tables in the supplement's layout and units."""

import math

import pandas as pd

from nonignorable.presentation.typeset import Table, lambda_text, number, without_repeats
from nonignorable.studies.factors import LEVELS, factors_in, levels_in, with_factors
from nonignorable.studies.measures import widen
from nonignorable.studies.ppma.design import is_published
from nonignorable.studies.study import TableTitle

HEADINGS = {"bias": "Bias", "rmse": "RMSE", "ciw": "CIW", "noncoverage": "Non-coverage"}
LABELS = {"n": "n", "lambda_a": "λ_A", "method": "Method"}
UNITS = "Bias, RMSE and interval width (CIW) are × 1000; non-coverage is a count in 1000."
#: The supplement prints every measure times this.
PRINTED_UNIT = 1000
#: These are in the outcome's units, and the others are counts.
_SCALED = ("bias", "rmse", "ciw")


def legend(table: str, measures: pd.DataFrame) -> str:
    if not is_published(table):
        return ""
    return "The supplement labels the three PPMA methods S-BNPM, BNPM-ML and BNPM-BAYES."


def as_printed(measures: pd.DataFrame) -> pd.DataFrame:
    """Convert the measures to those that the supplement prints: × 1000, and non-coverage."""
    coverage = measures["measure"] == "coverage"
    printed = measures.assign(
        measure=measures["measure"].mask(coverage, "noncoverage"),
        value=PRINTED_UNIT * measures["value"].mask(coverage, 1 - measures["value"]),
        mcse=PRINTED_UNIT * measures["mcse"],
    )
    return printed[printed["measure"].isin([*HEADINGS, "rejection"])]


def lay_out(table: TableTitle, measures: pd.DataFrame) -> tuple[Table, pd.DataFrame]:
    """Lay out one table, and return it with its values in the supplement's units.

    The text of a user's table has units of its own.
    """
    factors = factors_in(measures)
    labels = [*measures.columns.intersection([LEVELS]), *LABELS]
    values = widen(as_printed(measures), labels, ["mcse"])
    for end in ("", "_mcse"):
        covered = values["noncoverage_mcse"] if end else PRINTED_UNIT - values["noncoverage"]
        values.insert(values.columns.get_loc(f"noncoverage{end}") + 1, f"coverage{end}", covered)
    headings = HEADINGS | ({"rejection": "Rejection"} if "rejection" in values else {})
    unit = PRINTED_UNIT if is_published(table.name) else _unit_of(values)
    scales = dict.fromkeys(headings, 1.0) | dict.fromkeys(_SCALED, unit / PRINTED_UNIT)
    rows = [
        [
            *levels_in(row.get(LEVELS, "")).values(),
            row["n"],
            lambda_text(row["lambda_a"]),
            row["method"],
            *(table.cell(k * row[name], k * row[f"{name}_mcse"]) for name, k in scales.items()),
            *(number(row[count]) for count in ("used", "failed")),
        ]
        for row in values.to_dict("records")
    ]
    units = UNITS.replace("are × 1000", "are unscaled" if unit == 1 else f"are × {unit}")
    if "rejection" in values:
        units += " Rejection, by a p-value under 0.05 or else by the interval, is a count in 1000."
    header = [*factors, *LABELS.values(), *headings.values(), "Used", "Failed"]
    count = len(factors) + len(LABELS)
    laid_out = Table(
        f"Table {table.name}. {table.title}.", header, without_repeats(rows, count - 1), count
    )
    return laid_out.adding(units, legend(table.name, measures)), with_factors(values, measures)


def _unit_of(values: pd.DataFrame) -> int:
    """Find the power of ten that gives the best method's typical RMSE three digits, and any two."""
    rmses = values[values["rmse"] > 0].groupby("method")["rmse"]
    typical = min(rmses.median().min(), 10 * rmses.min().min()) / PRINTED_UNIT
    return 10 ** max(2 - math.floor(math.log10(typical)), 0) if math.isfinite(typical) else 1


def audit_coverage(measures: pd.DataFrame, marked: list[float]) -> pd.DataFrame:
    keys = ["scenario", "mechanism", *LABELS]
    names = {"coverage_mcse": "mcse", "ciw": "width", "used": "replications"}
    values = widen(measures, keys, ["mcse"]).rename(columns=names)
    return values[[*keys, "coverage", "mcse", "width", "replications", "failed"]].assign(
        marked=marked
    )


def audit_table(coverage: pd.DataFrame, published: pd.DataFrame) -> Table:
    """Set the library's coverage beside that of the published method that it corrects."""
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
