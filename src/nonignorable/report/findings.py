"""This module writes the report's opening sentences, each computed from the run."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from nonignorable.comparison.check import is_small, outcome_of, replications_of
from nonignorable.comparison.compare import CHANCE, Comparison
from nonignorable.comparison.summary import counts_of, sentence_on_chance
from nonignorable.comparison.verdicts import COMPARED, compared_rows


def answer_of(comparison: Comparison, errata: int) -> str:
    """Say in one sentence whether a paper's tables hold up."""
    counts = counts_of(comparison.numbers)
    standing = outcome_of(comparison).standing
    if standing == "nothing-published":
        return "This run compared none of this paper's numbers."
    compared = sum(counts[verdict] for verdict in COMPARED)
    if standing == "fails":
        answer = "Not in this run"
    elif standing == "too-small":
        answer = f"{replications_of(comparison):,} replications are too few to say"
    elif is_small(comparison):
        # Unlike one that is "too-small", this run passed the check despite its few replications.
        answer = f"Yes, as far as {replications_of(comparison):,} replications can tell"
    elif counts["explained"]:
        answer = "Mostly"
    elif errata:
        answer = f"Yes, allowing for {errata} {'erratum' if errata == 1 else 'errata'}"
    else:
        answer = "Yes"
    if counts["not-run"] and answer.startswith(("Yes", "Mostly")):
        answer += ", in the part that was run"
    text = f"{answer}: {counts['agrees']:,} of {compared:,} numbers agree within Monte Carlo error"
    if counts["explained"]:
        text += f", and {counts['explained']:,} more only once a flaw in their making is emulated"
    return f"{text}."


def findings_of(comparison: Comparison) -> str:
    """Write a study's findings: where it misses, and how well chance accounts for that."""
    study, numbers, sds = comparison
    compared = compared_rows(numbers)
    found = [] if compared.empty else [*study.findings(compared), sentence_on_chance(numbers)]
    if len(differing := sds[sds["verdict"] == "differs"]):
        found.append(_on_sds(differing, len(compared_rows(sds))))
    return " ".join(found)


def _on_sds(differing: pd.DataFrame, compared: int) -> str:
    text = f"Of {compared} published SDs, {len(differing)} differ."
    if by_chance := (differing["note"] == CHANCE).sum():
        text += (
            f" {by_chance} of those are probably chance, which comes in clusters since a table's "
            "rows share data sets."
        )
    lasting = differing[~differing["note"].isin([CHANCE, ""])]
    names = [
        f"{row.summary} {row.measure.replace('c_inf', 'C∞')} of {row.model} in {row.table}"
        for row in lasting.itertuples()
    ]
    if names:
        text += f" These differ with more replications too, for no known cause: {'; '.join(names)}."
    return text


def caveats(
    comparisons: Sequence[Comparison], config: dict[str, Any], defaults: dict[str, Any]
) -> list[str]:
    """List the ways in which the run is not the papers' whole studies."""
    found = []
    verdicts = pd.concat(
        rows["verdict"] for each in comparisons for rows in (each.numbers, each.sds)
    )
    if not_run := (verdicts == "not-run").sum():
        found.append(f"This run is partial: {not_run:,} published numbers were not run.")
    studies = [each.study for each in comparisons if (each.numbers["verdict"] != "not-run").any()]
    papers = [study.paper_replications for study in studies]
    replications = config["replications"]
    if replications and replications < max(papers, default=0):
        found.append(
            f"This run is partial in scale: {replications:,} replications where the papers have "
            f"{' and '.join(map(str, papers))}, so agreement is a weaker test."
        )
    for study in studies:
        if own := config[study.name]["published"]:
            found.append(f"The numbers of {own} take the place of the paper's.")
    if config["generators"] == "printed":
        found.append(
            "It deletes outcomes by the supplement's formulas, and not as its tables imply."
        )
    changed = [
        f"{study.name}.{key} = {config[study.name][key]}"
        for study in studies
        for key in study.effort_settings
        if config[study.name][key] != defaults[study.name][key]
    ]
    if changed:
        found.append(f"These settings differ from the reproduction's: {', '.join(changed)}.")
    return found
