"""The comparison in words and counts."""

from collections.abc import Mapping

import pandas as pd

from nonignorable.studies.comparison.compare import KEYS
from nonignorable.studies.comparison.verdicts import COMPARED, VERDICTS, check_failures
from nonignorable.studies.typeset import Table, number, to_markdown

TITLES = {"ppma": "Yang and Little (PPMA)", "ppl": "Daniels, Chatterjee and Wang (DIC and loss)"}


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


def check_sentence(comparisons: Mapping[str, pd.DataFrame]) -> tuple[bool, str]:
    failures = check_failures(pd.concat(comparisons.values()))
    return (
        not failures,
        f"The check fails: {'; '.join(failures)}." if failures else "The check passes.",
    )


def summary_markdown(comparisons: Mapping[str, pd.DataFrame]) -> str:
    parts = ["# Comparison with print\n"]
    parts.append("".join(f"- {TITLES[s]}: {headline(n)}\n" for s, n in comparisons.items()))
    parts.append(check_sentence(comparisons)[1] + "\n")
    for study, numbers in comparisons.items():
        parts += [f"## {TITLES[study]}\n", to_markdown(_counts_by_table(numbers))]
        misses = numbers[numbers["verdict"].isin(COMPARED[1:])]
        if len(misses):
            parts.append(to_markdown(_misses(misses, KEYS[study])))
    return "\n".join(parts)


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
