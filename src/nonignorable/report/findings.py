"""The report's opening sentences, each computed from the run."""

from collections.abc import Sequence
from typing import Any

from nonignorable.comparison.compare import Comparison
from nonignorable.comparison.summary import independence
from nonignorable.comparison.verdicts import COMPARED


def verdict_of(comparison: Comparison) -> str:
    numbers = comparison.numbers
    compared = numbers[numbers["verdict"].isin(COMPARED)]
    if compared.empty:
        return "No published number of this study was compared."
    agreeing = (compared["verdict"] == "agrees").sum()
    return (
        f"{agreeing:,} of the {len(compared):,} numbers compared ({agreeing / len(compared):.1%}) "
        "agree with print within Monte Carlo error."
    )


def findings_of(comparison: Comparison) -> str:
    study, numbers = comparison
    compared = numbers[numbers["verdict"].isin(COMPARED)]
    return "" if compared.empty else " ".join([*study.findings(compared), independence(numbers)])


def caveats(
    comparisons: Sequence[Comparison], config: dict[str, Any], defaults: dict[str, Any]
) -> list[str]:
    """The ways in which the run is not the papers' whole studies."""
    found = []
    if not_run := sum(int((numbers["verdict"] == "not-run").sum()) for _, numbers in comparisons):
        found.append(f"This run is partial: {not_run:,} published numbers were not run.")
    studies = [study for study, numbers in comparisons if (numbers["verdict"] != "not-run").any()]
    papers, replications = [study.paper_replications for study in studies], config["replications"]
    if replications and replications < max(papers, default=0):
        found.append(
            f"This run is partial in scale: {replications:,} replications where print has "
            f"{' and '.join(map(str, papers))}, so agreement is a weaker test."
        )
    for study in studies:
        if own := config[study.name]["published"]:
            found.append(f"For {study.title}, “print” is the file {own}, and not the paper.")
    if config["generators"] == "printed":
        found.append("It uses the generators as printed, and not as the tables imply.")
    changed = [
        f"{study.name}.{key} = {config[study.name][key]}"
        for study in studies
        for key in study.effort
        if config[study.name][key] != defaults[study.name][key]
    ]
    if changed:
        found.append(f"These settings differ from the reproduction's: {', '.join(changed)}.")
    return found
