"""This module describes the PPMA study to the tables, the comparison and the report."""

import io
from dataclasses import fields

import pandas as pd

from nonignorable.store.recipe import Columns, Recipe
from nonignorable.studies.ppma import layout, performance
from nonignorable.studies.ppma.design import ALIASES, METHODS, PAPER_REPLICATIONS, Effort
from nonignorable.studies.study import Study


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
    lay_out=layout.lay_out,
    as_printed=layout.as_printed,
    unjudged=[],
    prints_sds=False,
    headings=layout.HEADINGS,
    units=layout.UNITS,
    decimals=lambda number: 0,
    row_labels=lambda table: layout.LABELS,
    legend=layout.legend,
    findings=findings,
)
