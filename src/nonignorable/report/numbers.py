"""The comparison, arranged as the report's tables."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from nonignorable.comparison.compare import Comparison
from nonignorable.comparison.verdicts import COMPARED
from nonignorable.typeset import lambda_text, number

MARKS = {"agrees": "", "explained": "†", "unstable": "?", "differs": "≠"}
Record = dict[str, Any]


class Number(NamedTuple):
    reproduced: str
    published: str
    verdict: str
    details: str


class Row(NamedTuple):
    labels: list[str]
    numbers: list[Number]
    #: Reruns the row's cell; empty if it was not run.
    command: str

    @property
    def misses(self) -> int:
        return sum(entry.verdict in COMPARED[1:] for entry in self.numbers)


class ComparedTable(NamedTuple):
    name: str
    title: str
    labels: list[str]
    measures: list[str]
    rows: list[Row]
    #: The gravest verdict in it.
    verdict: str

    @property
    def misses(self) -> int:
        return sum(row.misses for row in self.rows)


def compared_tables(
    comparison: Comparison, titles: Mapping[str, str], command: Callable[[Record], str]
) -> list[ComparedTable]:
    study, numbers = comparison
    tables = []
    for name, table in numbers.groupby("table", sort=False):
        labels = study.row_labels(str(name))
        by_row: dict[tuple[str, ...], list[Record]] = {}
        for record in table.to_dict("records"):
            key = tuple(lambda_text(record[k]) if k == "lambda_a" else record[k] for k in labels)
            by_row.setdefault(key, []).append(record)
        rows = [
            Row(
                list(key),
                [_number(record, study.decimals(record)) for record in records],
                "" if records[0]["verdict"] == "not-run" else command(records[0]),
            )
            for key, records in by_row.items()
        ]
        gravity = [*COMPARED[::-1], "not-judged", "unpublished", "not-run"]
        verdict = min(table["verdict"], key=gravity.index)
        measures = [study.headings[measure] for measure in table["measure"].unique()]
        title = titles.get(str(name), "")
        tables.append(ComparedTable(str(name), title, [*labels.values()], measures, rows, verdict))
    return tables


def _number(record: Record, decimals: int) -> Number:
    ours, theirs = (
        "" if pd.isna(record[side]) else number(record[side], decimals)
        for side in ("reproduced", "published")
    )
    details = [record["verdict"] + (f" ({record['note']})" if record["note"] else "")]
    if record["verdict"] != "not-run":
        details.append(f"Monte Carlo error {number(record['mcse'], decimals + 1)}")
        if not pd.isna(record["z"]):
            details.append(f"z = {number(record['z'], 1)}")
        details.append(
            f"{record['replications']:.0f} replicates used, {record['failed']:.0f} failed"
        )
    return Number(ours, theirs, record["verdict"], "; ".join(details))
