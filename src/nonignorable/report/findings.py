"""The report's opening sentences, each computed from the run."""

from collections.abc import Mapping

import pandas as pd

from nonignorable.studies.comparison.verdicts import COMPARED
from nonignorable.studies.config import Config
from nonignorable.studies.plan import Plan
from nonignorable.studies.ppl import grid as ppl_grid
from nonignorable.studies.ppma import grid as ppma_grid


def verdict_of(study: str, numbers: pd.DataFrame) -> str:
    compared = numbers[numbers["verdict"].isin(COMPARED)]
    if compared.empty:
        return "No published number of this study was compared."
    missed = compared[compared["verdict"] != "agrees"]
    agreeing = len(compared) - len(missed)
    sentences = [
        f"{agreeing:,} of the {len(compared):,} numbers compared ({agreeing / len(compared):.1%}) "
        "agree with print within Monte Carlo error."
    ]
    if len(missed):
        cells = (
            missed["method"]
            if study == "ppma"
            else missed["model"] + " fitted to " + missed["truth"]
        )
        counts = cells.value_counts()
        sentences.append(
            f"Of the other {len(missed):,}, {counts.iloc[0]:,} belong to {counts.index[0]}."
        )
    if study == "ppl":
        sentences += _dic_winners(compared)
    return " ".join(sentences)


def caveats(plan: Plan, comparisons: Mapping[str, pd.DataFrame], defaults: Config) -> list[str]:
    """The ways in which the run is not the papers' whole studies."""
    found = []
    if not_run := sum(
        int((numbers["verdict"] == "not-run").sum()) for numbers in comparisons.values()
    ):
        found.append(f"This run is partial: {not_run:,} published numbers were not run.")
    studies = [(plan.ppma.designs, ppma_grid), (plan.ppl.truths, ppl_grid)]
    papers = [grid.PAPER_REPLICATIONS for included, grid in studies if included]
    replications = plan.config["replications"]
    if replications and replications < max(papers, default=0):
        found.append(
            f"This run is partial in scale: {replications:,} replications where print has "
            f"{' and '.join(map(str, papers))}, so agreement is a weaker test."
        )
    if plan.config["generators"] == "printed":
        found.append("It uses the generators as printed, and not as the tables imply.")
    efforts = [("ppma", key) for key in ppma_grid.EFFORT] + [("ppl", "draws")]
    changed = [
        f"{s}.{key} = {plan.config[s][key]}"
        for s, key in efforts
        if plan.config[s][key] != defaults[s][key]
    ]
    if changed:
        found.append(f"These settings differ from the reproduction's: {', '.join(changed)}.")
    return found


def _dic_winners(compared: pd.DataFrame) -> list[str]:
    dic = compared.query("table == 'S.3' and measure == 'dic'").dropna(subset="reproduced")
    contests = [rows for _, rows in dic.groupby(["truth", "n"]) if len(rows) > 1]
    same = sum(rows["reproduced"].idxmin() == rows["published"].idxmin() for rows in contests)
    sentence = f"Mean DIC picks the same model as print in {same} of {len(contests)} settings."
    return [sentence] * bool(contests)
