"""The comparison, summarised in words and counts."""

from collections.abc import Sequence

import pandas as pd

from nonignorable.comparison.check import check, mean_square_z
from nonignorable.comparison.compare import (
    COMPARED,
    VERDICTS,
    Comparison,
    compared_rows,
    means_and_sds,
)
from nonignorable.presentation.typeset import Table, number, run_text, to_markdown
from nonignorable.studies.study import Study


def counts_of(numbers: pd.DataFrame) -> dict[str, int]:
    return {verdict: int((numbers["verdict"] == verdict).sum()) for verdict in VERDICTS}


def headline(numbers: pd.DataFrame, kind: str = "numbers") -> str:
    """Count the verdicts in one sentence."""
    counts = counts_of(numbers)
    compared = sum(counts[verdict] for verdict in COMPARED)
    if not compared:
        return "No published number was compared."
    text = (
        f"{counts['agrees']:,} of {compared:,} published {kind} agree "
        f"({counts['agrees'] / compared:.1%}); {counts['explained']:,} explained, "
        f"{counts['unstable']:,} unstable, {counts['differs']:,} differing."
    )
    return text + (f" {counts['not-run']:,} more were not run." if counts["not-run"] else "")


def headlines(comparison: Comparison) -> str:
    """Count the verdicts of the numbers, and then those of any SDs that were compared."""
    _, numbers, sds = comparison
    of_sds = [headline(sds, "SDs")] if len(compared_rows(sds)) else []
    return " ".join([headline(numbers), *of_sds])


def sentence_on_chance(numbers: pd.DataFrame) -> str:
    """Say how well chance accounts for the differences, and how much agreement was calibrated."""
    compared = compared_rows(numbers)
    listed = compared["listed"] != ""
    changes = []
    if listed.any():
        changes.append(f"leaving out the {listed.sum()} listed as heavy-tailed or unexplained")
    if explained := (compared["verdict"] == "explained").sum():
        changes.append(f"taking the z of the {explained} explained ones from their emulations")
    text = f"Over all compared numbers the mean of z² is {(compared['z'] ** 2).mean():,.2f}"
    if changes:
        text += f"; after {' and '.join(changes)}, it is {mean_square_z(numbers):,.2f}"
    holding = numbers[numbers["verdict"].isin(["agrees", "explained"])]
    return (
        f"{text}. Chance alone gives 1. Of the {len(holding):,} numbers that agree or are "
        f"explained, {holding['calibrated'].sum():,} rest on a choice that was calibrated to their "
        "own table."
    )


def overview(comparisons: Sequence[Comparison]) -> str:
    """Write the lines that a run prints when it ends."""
    lines = [
        " ".join([f"- {each.study.title}: {headlines(each)}", *_run_notes(*each[:2])])
        for each in comparisons
    ]
    return "\n".join([*lines, "", check(comparisons).reason, ""])


def summary_markdown(comparisons: Sequence[Comparison]) -> str:
    """Write the summary: the verdicts by table, and every number that does not agree."""
    parts = ["# Comparison with the published tables\n", overview(comparisons)]
    for study, numbers, sds in comparisons:
        parts.append(f"## {study.title}\n")
        if len(compared_rows(numbers)):
            parts.append(sentence_on_chance(numbers) + "\n")
        parts.append(to_markdown(_counts_by_table(numbers)))
        for kind, rows in {"number": numbers, "SD": sds}.items():
            if len(misses := rows[rows["verdict"].isin(COMPARED[1:])]):
                values = ["published", "reproduced", "mcse", "z", "as_printed", "as_printed_z"]
                labels = [*study.keys, "verdict", "note"]
                parts.append(_listing(f"Every {kind} that does not agree.", misses, labels, values))
        if len(alone := numbers[numbers["verdict"] == "not-judged"]):
            values = ["published", "reproduced", "mcse", "difference"]
            parts.append(_listing("Numbers without a verdict.", alone, list(study.keys), values))
    return "\n".join(parts)


def side_by_side(comparison: Comparison, measures: pd.DataFrame) -> Table:
    """Set one table's numbers beside the published ones, without those that were not run."""
    study, means, sds = comparison
    comparison = Comparison(study, *(rows[rows["verdict"] != "not-run"] for rows in (means, sds)))
    numbers = means_and_sds(comparison)
    name = numbers["table"].iloc[0]
    labels = [*study.labels_of(numbers), "measure"]
    values = ["published", "reproduced", "mcse", "z", "replications", "failed"]
    values += [column for column in ["replications_needed"] if column in numbers]
    rows = []
    for row in numbers.to_dict("records"):
        digits = study.decimals_of(row)
        decimals = {"published": digits, "reproduced": digits, "mcse": digits + 1, "z": 1}
        cells = [number(float(row[value]), decimals.get(value, 0)) for value in values]
        rows.append([*(row[label] for label in labels), *cells, row["verdict"]])
    notes = numbers.loc[numbers["note"] != "", ["verdict", "note"]].drop_duplicates()
    sentences = [f"{verdict.capitalize()}: {note}" for verdict, note in notes.to_numpy()]
    units = study.units if numbers["measure"].isin(study.headings).any() else ""
    caption = f"Table {name} beside the published numbers. {units}".rstrip()
    errors = (
        "mcse is our Monte Carlo error; z also counts the published number's error and rounding."
    )
    run = f"Seed {numbers['seed'].iloc[0]}."
    table = Table(caption, [*labels, *values, "verdict"], rows, len(labels))
    return table.adding(
        study.legend(name, measures), errors, run, headlines(comparison), *sentences
    )


def _run_notes(study: Study, numbers: pd.DataFrame) -> list[str]:
    """Write sentences on the run's seed and replications, and on the methods that failed."""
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


def _listing(caption: str, numbers: pd.DataFrame, labels: list[str], values: list[str]) -> str:
    values = [column for column in values if numbers[column].notna().any()]
    rows = [
        [*(row[label] for label in labels), *(number(row[value], 1) for value in values)]
        for row in numbers.to_dict("records")
    ]
    return to_markdown(Table(caption, labels + values, rows, len(labels)))
