"""The PPMA study as the comparison and the report see it, with the supplement's layout."""

import io
import math
from dataclasses import fields

import pandas as pd

from nonignorable.presentation.typeset import Table, lambda_text, number, without_repeats
from nonignorable.store.recipe import Columns, Recipe
from nonignorable.studies.factors import LEVELS, with_factors
from nonignorable.studies.layouts import usual_table
from nonignorable.studies.measures import widen
from nonignorable.studies.ppma import performance
from nonignorable.studies.ppma.design import (
    ALIASES,
    METHODS,
    PAPER_REPLICATIONS,
    Effort,
    is_published,
)
from nonignorable.studies.ppma.performance import KEYS
from nonignorable.studies.study import Study, TableTitle

HEADINGS = {"bias": "Bias", "rmse": "RMSE", "ciw": "CIW", "noncoverage": "Non-coverage"}
LABELS = {"n": "n", "lambda_a": "λ_A", "method": "Method"}
UNITS = "Bias, RMSE and interval width (CIW) are × 1000; non-coverage is a count in 1000."
#: The supplement prints every measure times this.
PRINTED_UNIT = 1000
#: The measures in the text of a user's table.
_USUAL = ["bias", "empirical_se", "model_se", "rmse", "ciw", "coverage", "rejection", "failed"]


def legend(table: str, measures: pd.DataFrame) -> str:
    if not is_published(table):
        return ""
    return "The supplement labels the three PPMA methods S-BNPM, BNPM-ML and BNPM-BAYES."


def as_printed(measures: pd.DataFrame) -> pd.DataFrame:
    """Convert the measures to those that the supplement prints: × 1000, and non-coverage.

    Any rate of rejection is kept as it is.
    """
    coverage = measures["measure"] == "coverage"
    printed = measures.assign(
        measure=measures["measure"].mask(coverage, "noncoverage"),
        value=PRINTED_UNIT * measures["value"].mask(coverage, 1 - measures["value"]),
        mcse=PRINTED_UNIT * measures["mcse"],
    )
    return pd.concat(
        [printed[printed["measure"].isin(HEADINGS)], measures[measures["measure"] == "rejection"]]
    ).sort_index(kind="stable")


def lay_out(table: TableTitle, measures: pd.DataFrame) -> tuple[Table, pd.DataFrame]:
    """Lay out one table, and return it with its values in the supplement's units.

    The text of a user's table is in natural units.
    """
    scaled = as_printed(measures)
    scaled.loc[scaled["measure"] == "rejection", ["value", "mcse"]] *= PRINTED_UNIT
    values = widen(scaled, [*measures.columns.intersection([LEVELS]), *LABELS], ["mcse"])
    for end in ("", "_mcse"):
        covered = values["noncoverage_mcse"] if end else PRINTED_UNIT - values["noncoverage"]
        values.insert(values.columns.get_loc(f"noncoverage{end}") + 1, f"coverage{end}", covered)
    caption = f"Table {table.name}. {table.title}."
    if not is_published(table.name):
        laid_out = usual_table(caption, measures, KEYS, list(LABELS), _USUAL, mcse=table.errors)
        return laid_out, with_factors(values, measures)
    headings = HEADINGS | ({"rejection": "Rejection"} if "rejection" in values else {})
    rows = [
        [
            row["n"],
            lambda_text(row["lambda_a"]),
            row["method"],
            *(table.cell(row[name], row[f"{name}_mcse"]) for name in headings),
            *(number(row[count]) for count in ("used", "failed")),
        ]
        for row in values.to_dict("records")
    ]
    units = UNITS
    if "rejection" in values:
        units += " Rejection, by a p-value under 0.05 or else by the interval, is a count in 1000."
    header = [*LABELS.values(), *headings.values(), "Used", "Failed"]
    laid_out = Table(caption, header, without_repeats(rows, len(LABELS) - 1), len(LABELS))
    return laid_out.adding(units, legend(table.name, measures)), values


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
        cell = row.scenario, row.mechanism, row.n, row.lambda_a
        printed = missed[*cell, studied[row.method]] if row.method in studied else math.nan
        cells = (
            number(v, 1)
            for v in (100 - printed / 10, 100 * row.coverage, 100 * row.mcse, 100 * row.marked)
        )
        rows.append([row.scenario + row.mechanism, lambda_text(row.lambda_a), row.method, *cells])
    caption = (
        "Coverage of 95% intervals (%) at n = 400 under the right λ, and how often (%) "
        "the library marks a row as misfit. The tilt is not in the paper."
    )
    return Table(
        caption, ["Design", "λ_A", "Method", "Published", "Library", "MCSE", "Marked"], rows, 3
    )


def simulate(recipe: Recipe, replicates: range) -> Columns:
    """Compute the rows of any of this study's shards, from its recipe."""
    # Imported here, so that the jobs that make tables do not load Numba.
    from nonignorable.studies.ppma.simulate import simulate_cell
    from nonignorable.studies.ppma.user_method import simulate_method

    if "method" in recipe.settings:
        return simulate_method(recipe, replicates, io.StringIO())
    return simulate_cell(recipe, replicates)


def findings(compared: pd.DataFrame) -> list[str]:
    missed = compared.loc[compared["verdict"] != "agrees", "method"].value_counts()
    if missed.empty:
        return []
    return [f"{missed.index[0]} has {missed.iloc[0]:,} of the {missed.sum():,} marked numbers."]


PPMA = Study(
    name="ppma",
    title="Yang and Little (PPMA)",
    paper_replications=PAPER_REPLICATIONS,
    effort_settings=[field.name for field in fields(Effort) if field.name != "t_quantile"],
    methods=METHODS,
    aliases=ALIASES,
    simulate=simulate,
    frames_of_shards=performance.frames_of_shards,
    keys=performance.KEYS,
    cell=performance.KEYS[1:-1],
    measure=performance.measure,
    measure_all=performance.measure_all,
    lay_out=lay_out,
    as_printed=as_printed,
    unjudged=[],
    prints_sds=False,
    headings=HEADINGS,
    units=UNITS,
    decimals=lambda number: 0,
    row_labels=lambda table: LABELS,
    legend=legend,
    findings=findings,
)
