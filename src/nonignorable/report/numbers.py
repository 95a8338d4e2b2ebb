"""Arranging the comparison as the report's tables."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from nonignorable.comparison.compare import COMPARED, Z_LIMIT, Comparison, selected
from nonignorable.comparison.summary import counts_of
from nonignorable.presentation.typeset import lambda_text, number
from nonignorable.studies.study import Study

MARKS = {"explained": "†", "unstable": "?", "differs": "≠"}
Record = dict[str, Any]
_SD_TITLE = "The SDs over replications that are published beside those means"
_AGREES_HERE = "At the paper's scale it misses for no known cause, though it agrees in this run."
_CAUSES = {
    "agrees": f"It agrees with the published number: |z| is at most {Z_LIMIT}.",
    "unpublished": "The paper has no such number.",
    "not-run": "This run left it out.",
}


class Number(NamedTuple):
    """One number as the report shows it, with the details that open when it is selected."""

    reproduced: str
    published: str
    verdict: str
    measure: str
    #: The arithmetic behind z.
    facts: str
    cause: str
    #: The names of the choices that were calibrated to it.
    choices: Sequence[str] = ()
    #: Why the check leaves it out, if it does.
    listed: str = ""


class Row(NamedTuple):
    """One row of a compared table."""

    labels: list[str]
    #: The labels with their names.
    where: str
    numbers: list[Number]
    #: The command that reruns the row's cell, or "" if it was not run.
    command: str
    #: The names of the choices that were calibrated to it, whether or not its numbers rest on them.
    choices: set[str]

    @property
    def misses(self) -> list[Number]:
        return [entry for entry in self.numbers if entry.verdict in MARKS]


class ComparedTable(NamedTuple):
    """One of the supplements' tables, with our numbers beside the published ones."""

    name: str
    title: str
    legend: str
    labels: list[str]
    measures: list[str]
    rows: list[Row]
    #: How many of its numbers have each verdict.
    counts: dict[str, int]

    @property
    def verdict(self) -> str:
        """Return the gravest verdict in the table."""
        gravity = [*COMPARED[::-1], "not-judged", "unpublished", "not-run"]
        return next(verdict for verdict in gravity if self.counts[verdict])

    @property
    def misses(self) -> int:
        return sum(self.counts[verdict] for verdict in MARKS)

    @property
    def calibrated(self) -> int:
        return sum(bool(entry.choices) for row in self.rows for entry in row.numbers)

    @property
    def choices(self) -> set[str]:
        return {name for row in self.rows for name in row.choices}

    @property
    def anchor(self) -> str:
        return f"table-{self.name.replace(' ', '-')}"


def compared_tables(
    comparison: Comparison,
    measures: pd.DataFrame,
    titles: Mapping[str, str],
    command: Callable[[Record], str],
    calibrated: Sequence[Mapping[str, Any]],
) -> list[ComparedTable]:
    """Arrange each table, and after it the table of its SDs, if it has any."""
    study, numbers, sds = comparison
    was_run = ~numbers["verdict"].isin(["not-run", "unpublished"])
    fitted = {c["name"]: was_run & selected(numbers, c["calibrated_on"]) for c in calibrated}
    choices = [{name for name in fitted if fitted[name][row]} for row in numbers.index]
    numbers = numbers.assign(choices=choices)
    tables = []
    for name, rows in numbers.groupby("table", sort=False):
        table = _arranged(study, rows, command, of_sds=False)
        legend = study.legend(str(name), measures[measures["table"] == name])
        tables.append(table._replace(title=titles.get(str(name), ""), legend=legend))
        if len(table_sds := sds[sds["table"] == name]):
            table = _arranged(study, table_sds, command, of_sds=True)
            tables.append(table._replace(name=f"{name} SD", title=_SD_TITLE))
    return tables


def _arranged(
    study: Study, table: pd.DataFrame, command: Callable[[Record], str], of_sds: bool
) -> ComparedTable:
    name = table["table"].iloc[0]
    labels = study.labels_of(table)
    by_row: dict[tuple[str, ...], list[Record]] = {}
    for record in table.to_dict("records"):
        key = tuple(lambda_text(record[k]) if k == "lambda_a" else record[k] for k in labels)
        by_row.setdefault(key, []).append(record)
    measures = [measure for measure in study.headings if measure in set(table["measure"])]
    measures += [measure for measure in table["measure"].unique() if measure not in measures]
    rows = [
        Row(
            list(key),
            ", ".join(f"{k} = {v}" for k, v in zip(labels.values(), key, strict=True) if v),
            _numbers(study, records, measures, of_sds),
            next((command(r) for r in records if r["verdict"] != "not-run"), ""),
            {name for record in records for name in record.get("choices", ())},
        )
        for key, records in by_row.items()
    ]
    headings = [*labels.values()], [study.headings.get(measure, measure) for measure in measures]
    return ComparedTable(name, "", "", *headings, rows, counts_of(table))


def _numbers(
    study: Study, records: list[Record], measures: list[str], of_sds: bool
) -> list[Number]:
    """Make one row's numbers, in the order of `measures`.

    A user's published table may lack a measure, or list them in another order.
    """
    by_measure, numbers = {record["measure"]: record for record in records}, []
    for measure in measures:
        heading = study.headings.get(measure, measure)
        record = by_measure.get(measure)
        if record is None:
            numbers.append(Number("", "", "not-run", heading, "", _CAUSES["not-run"]))
            continue
        decimals = study.decimals_of(record)
        verdict = record["verdict"]
        ours, theirs = (
            "" if pd.isna(record[side]) else number(record[side], decimals)
            for side in ("reproduced", "published")
        )
        words = _facts(record, decimals, of_sds), _cause(record, decimals)
        choices = [] if verdict in ("not-run", "unpublished") else record["calibrated_by"].split()
        listed = record["listed"] and verdict in COMPARED and (record["note"] or _AGREES_HERE)
        numbers.append(Number(ours, theirs, verdict, heading, *words, choices, listed or ""))
    return numbers


def _facts(record: Record, decimals: int, on_log_scale: bool) -> str:
    if record["verdict"] == "not-run":
        return ""
    # With these further decimals, z can be checked from what is shown.
    ours, mcse = (number(record[key], decimals + 2) for key in ("reproduced", "mcse"))
    gap, digits = ("Log of their ratio", 4) if on_log_scale else ("Difference", decimals + 2)
    difference, se = (number(record[key], digits) for key in ("difference", "se"))
    text = f"This run: {ours} (Monte Carlo error {mcse}; {record['replications']:,.0f} replicates"
    text += f", and {record['failed']:,.0f} that failed)." if record["failed"] else ")."
    if pd.notna(record["published"]):
        text += f" Published: {number(record['published'], decimals)}."
    if pd.notna(record["z"]):
        text += f" {gap} {difference} / combined error {se} gives z = {number(record['z'], 1)}."
    return text


def _cause(record: Record, decimals: int) -> str:
    verdict, note = record["verdict"], record["note"]
    if verdict == "explained":
        emulated = number(record["as_printed"], decimals)
        z = number(record["as_printed_z"], 1)
        return f"Explained. {note} Computed that way it is {emulated}, with z = {z}."
    if verdict == "unstable":
        return f"Unstable, so z says little. {note}"
    if verdict == "differs":
        return f"It differs. {note or 'No cause is known.'}"
    return _CAUSES.get(verdict, f"It is not judged. {note}")
