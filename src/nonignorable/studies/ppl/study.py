"""The DIC and loss study as the tables, the comparison and the report see it."""

import io

import pandas as pd

from nonignorable.store.recipe import Columns, Recipe
from nonignorable.studies.ppl import layout, performance
from nonignorable.studies.ppl.design import MODELS, PAPER_REPLICATIONS
from nonignorable.studies.ppl.layout import DIC_HEADINGS, LOSS_HEADINGS
from nonignorable.studies.study import Study

_ROWS = {
    "rounded-deviances": "artefact.str.contains('rounded') and measure == 'p_d'",
    "stuck-chains": "artefact.str.contains('mode') and (measure == 'deviance' or summary == 'T2')",
}


def evidence(erratum: str, numbers: pd.DataFrame) -> pd.DataFrame:
    rows = numbers.dropna(subset="as_printed").query(_ROWS[erratum])
    names = (rows["summary"] + " " + rows["measure"].map(DIC_HEADINGS | LOSS_HEADINGS)).str.strip()
    values = ["published", "reproduced", "z", "as_printed", "as_printed_z"]
    return rows.assign(number=names)[["truth", "n", "model", "number", *values]]


def simulate(recipe: Recipe, replicates: range) -> Columns:
    """Compute the rows of any of this study's shards, from its recipe."""
    # Imported here, so that the jobs that make tables do not load Numba.
    from nonignorable.studies.ppl.simulate import simulate_cell
    from nonignorable.studies.ppl.user_criterion import simulate_criterion
    from nonignorable.studies.ppl.user_model import simulate_model

    if "criterion" in recipe.settings:
        return simulate_criterion(recipe, replicates, io.StringIO())
    if "model" in recipe.settings:
        return simulate_model(recipe, replicates, io.StringIO())
    return simulate_cell(recipe, replicates)


def findings(compared: pd.DataFrame) -> list[str]:
    dic = compared.query("table == 'S.3' and measure == 'dic'").dropna(subset="reproduced")
    contests = [rows for _, rows in dic.groupby(["truth", "n"]) if len(rows) > 1]
    if not contests:
        return []
    same = sum(rows["reproduced"].idxmin() == rows["published"].idxmin() for rows in contests)
    return [f"Mean DIC picks the same model as the paper in {same} of {len(contests)} settings."]


PPL = Study(
    name="ppl",
    title="Daniels, Chatterjee and Wang (DIC and loss)",
    paper_replications=PAPER_REPLICATIONS,
    effort_settings=["draws"],
    methods=MODELS,
    aliases={},
    simulate=simulate,
    frames_of_shards=performance.frames_of_shards,
    keys=performance.KEYS,
    cell=["truth", "n", "model"],
    measure=performance.measure,
    measure_all=performance.measure_all,
    lay_out=layout.lay_out,
    as_printed=layout.as_printed,
    unjudged=["S.2"],
    prints_sds=True,
    headings=layout.DIC_HEADINGS | layout.LOSS_HEADINGS,
    units="n is the size of each arm.",
    decimals=lambda number: layout.decimals_of(number["summary"]),
    row_labels=layout.row_labels,
    legend=layout.legend,
    findings=findings,
)
