"""The comparison in words and counts."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from nonignorable.comparison.verdicts import COMPARED, VERDICTS, check_failures
from nonignorable.studies.study import Study
from nonignorable.typeset import Table, number, run_text, to_markdown


class Comparison(NamedTuple):
    study: Study
    numbers: pd.DataFrame


def counts_of(numbers: pd.DataFrame) -> dict[str, int]:
    return {verdict: int((numbers["verdict"] == verdict).sum()) for verdict in VERDICTS}


def headline(numbers: pd.DataFrame) -> str:
    counts = counts_of(numbers)
    compared = sum(counts[verdict] for verdict in COMPARED)
    if not compared:
        return "No published number was compared."
    text = (
        f"{counts['agrees']:,} of {compared:,} published numbers agree "
        f"({counts['agrees'] / compared:.1%}); {counts['explained']:,} explained, "
        f"{counts['unstable']:,} unstable, {counts['differs']:,} differing."
    )
    return text + (f" {counts['not-run']:,} more were not run." if counts["not-run"] else "")


def check_sentence(comparisons: Sequence[Comparison]) -> tuple[bool, str]:
    failures = check_failures(pd.concat(numbers for _, numbers in comparisons))
    return (
        not failures,
        f"The check fails: {'; '.join(failures)}." if failures else "The check passes.",
    )


def overview(comparisons: Sequence[Comparison]) -> str:
    """What a run prints when it ends."""
    lines = [
        " ".join([f"- {study.title}: {headline(numbers)}", *_run_notes(study, numbers)])
        for study, numbers in comparisons
    ]
    return "\n".join([*lines, "", check_sentence(comparisons)[1], ""])


def summary_markdown(comparisons: Sequence[Comparison]) -> str:
    parts = ["# Comparison with print\n", overview(comparisons)]
    for study, numbers in comparisons:
        parts += [f"## {study.title}\n", to_markdown(_counts_by_table(numbers))]
        misses = numbers[numbers["verdict"].isin(COMPARED[1:])]
        if len(misses):
            parts.append(to_markdown(_misses(misses, list(study.keys))))
    return "\n".join(parts)


def _run_notes(study: Study, numbers: pd.DataFrame) -> list[str]:
    """The run's seed and replications, and the methods that failed."""
    run = numbers[(numbers["verdict"] != "not-run") & ~numbers["table"].isin(study.unjudged)]
    if run.empty:
        return []
    run = run.assign(fits=run["replications"] + run["failed"])
    notes = [run_text(int(run["seed"].iloc[0]), int(run["fits"].max()))]
    totals = run.drop_duplicates(study.cell).groupby(study.cell[-1])[["failed", "fits"]].sum()
    for method, failed, fits in totals.query("failed > 0").itertuples():
        notes.append(f"{method} failed on {failed:,.0f} of {fits:,.0f} fits.")
    return notes


def _counts_by_table(numbers: pd.DataFrame) -> Table:
    groups = [*numbers.groupby("table", sort=False), ("all", numbers)]
    rows = [[str(table), *map(str, counts_of(rows).values())] for table, rows in groups]
    return Table("Verdicts by table.", ["Table", *VERDICTS], rows, labels=1)


def _misses(misses: pd.DataFrame, keys: list[str]) -> Table:
    labels, values = [*keys, "verdict", "note"], ["published", "reproduced", "mcse", "z"]
    rows = [
        [*(row[label] for label in labels), *(number(row[value], 1) for value in values)]
        for row in misses.to_dict("records")
    ]
    return Table("Every number that does not agree.", labels + values, rows, len(labels))
