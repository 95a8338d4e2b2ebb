"""The comparison in words and counts."""

from collections.abc import Sequence

import pandas as pd

from nonignorable.comparison.check import check_sentence, mean_square_z
from nonignorable.comparison.compare import Comparison
from nonignorable.comparison.verdicts import COMPARED, VERDICTS
from nonignorable.studies.study import Study
from nonignorable.typeset import Table, number, run_text, to_markdown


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


def independence(numbers: pd.DataFrame) -> str:
    holding = numbers[numbers["verdict"].isin(["agrees", "explained"])]
    return (
        f"The mean of z² is {mean_square_z(numbers):.2f}, against 1 by chance alone. Of the "
        f"{len(holding):,} numbers that agree or are explained, {holding['calibrated'].sum():,} "
        "rest on a choice that was calibrated to their own table."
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
        parts.append(f"## {study.title}\n")
        if numbers["verdict"].isin(COMPARED).any():
            parts.append(independence(numbers) + "\n")
        parts.append(to_markdown(_counts_by_table(numbers)))
        if len(misses := numbers[numbers["verdict"].isin(COMPARED[1:])]):
            values = ["published", "reproduced", "mcse", "z", "as_printed", "as_printed_z"]
            labels = [*study.keys, "verdict", "note"]
            parts.append(_listing("Every number that does not agree.", misses, labels, values))
        if len(alone := numbers[numbers["verdict"] == "not-judged"]):
            values = ["published", "reproduced", "mcse", "difference"]
            parts.append(_listing("Numbers without a verdict.", alone, list(study.keys), values))
    return "\n".join(parts)


def side_by_side(study: Study, numbers: pd.DataFrame) -> Table:
    """One table's numbers beside print, a row for each."""
    numbers = numbers[numbers["verdict"] != "not-run"]
    name = numbers["table"].iloc[0]
    labels = [*study.row_labels(name), "measure"]
    values = ["published", "reproduced", "mcse", "z", "replications", "failed"]
    values += [column for column in ["replications_needed"] if column in numbers]
    rows = []
    for row in numbers.to_dict("records"):
        digits = study.decimals(row)
        decimals = {"published": digits, "reproduced": digits, "mcse": digits + 1, "z": 1}
        cells = [number(float(row[value]), decimals.get(value, 0)) for value in values]
        rows.append([*(row[label] for label in labels), *cells, row["verdict"]])
    notes = numbers.loc[numbers["note"] != "", ["verdict", "note"]].drop_duplicates()
    sentences = [f"{verdict.capitalize()}: {note}" for verdict, note in notes.to_numpy()]
    caption = f"Table {name} beside print. {study.units} Seed {numbers['seed'].iloc[0]}."
    table = Table(caption, [*labels, *values, "verdict"], rows, len(labels))
    return table.adding(headline(numbers), *sentences)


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


def _listing(caption: str, numbers: pd.DataFrame, labels: list[str], values: list[str]) -> str:
    values = [column for column in values if numbers[column].notna().any()]
    rows = [
        [*(row[label] for label in labels), *(number(row[value], 1) for value in values)]
        for row in numbers.to_dict("records")
    ]
    return to_markdown(Table(caption, labels + values, rows, len(labels)))
