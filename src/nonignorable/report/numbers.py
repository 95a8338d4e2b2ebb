"""The comparison, arranged as the report's tables."""

import shlex
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from nonignorable.studies.comparison.verdicts import COMPARED
from nonignorable.studies.jobs import Job
from nonignorable.studies.plan import Plan
from nonignorable.studies.ppl.tables import DIC_HEADINGS, LOSS_HEADINGS, decimals_of
from nonignorable.studies.ppma.grid import Cell
from nonignorable.studies.ppma.tables import HEADINGS, title_of
from nonignorable.studies.typeset import lambda_text, number

MARKS = {"agrees": "", "explained": "†", "unstable": "?", "differs": "≠"}
_HEADINGS = HEADINGS | DIC_HEADINGS | LOSS_HEADINGS
_LABELS = {
    "truth": "Truth",
    "n": "n",
    "lambda_a": "λ_A",
    "summary": "T",
    "method": "Method",
    "model": "Model",
}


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


def compared_tables(plan: Plan, study: str, numbers: pd.DataFrame) -> list[ComparedTable]:
    tables = []
    for name, table in numbers.groupby("table", sort=False):
        title, keys = _layout(plan, study, str(name), table.iloc[0])
        if "summary" in keys:
            table = table.sort_values("summary", kind="stable")
        by_row: dict[tuple[str, ...], list[dict[str, Any]]] = {}
        for record in table.to_dict("records"):
            by_row.setdefault(
                tuple(lambda_text(record[k]) if k == "lambda_a" else record[k] for k in keys), []
            ).append(record)
        rows = [
            Row(list(labels), [_number(record) for record in records], _command(plan, records[0]))
            for labels, records in by_row.items()
        ]
        gravity = [*COMPARED[::-1], "illustrative", "unpublished", "not-run"]
        verdict = min(table["verdict"], key=gravity.index)
        measures = [_HEADINGS[measure] for measure in table["measure"].unique()]
        tables.append(
            ComparedTable(str(name), title, [_LABELS[k] for k in keys], measures, rows, verdict)
        )
    return tables


def _layout(plan: Plan, study: str, name: str, first: pd.Series) -> tuple[str, list[str]]:
    """The table's title, and the keys that label its rows."""
    if study == "ppma":
        return title_of(plan.ppma.entries[plan.ppma.tables[name]]), ["n", "lambda_a", "method"]
    if name == "S.2":
        source = "illustrative, from a surrogate" if plan.ppl.uses_surrogate else "real records"
        return f"DIC in the growth hormone trial ({source})", ["model"]
    if name == "S.3":
        return "DIC, with pD by plug-in for SM0 and by variance for mixtures", [
            "truth",
            "n",
            "model",
        ]
    return f"Predictive loss when {first['truth']} is true, n = {first['n']}", ["summary", "model"]


def _number(record: dict[str, Any]) -> Number:
    decimals = decimals_of(record["summary"]) if "summary" in record else 0
    ours, theirs = (
        "" if pd.isna(record[side]) else number(record[side], decimals)
        for side in ("reproduced", "published")
    )
    details = [record["verdict"] + (f" ({record['note']})" if record["note"] else "")]
    if record["verdict"] != "not-run":
        details.append(f"Monte Carlo error {number(record['mcse'], decimals + 1)}")
        details += [f"z = {number(record['z'], 1)}"] * (not pd.isna(record["z"]))
        details.append(
            f"{record['replications']:.0f} replicates used, {record['failed']:.0f} failed"
        )
    return Number(ours, theirs, record["verdict"], "; ".join(details))


def _command(plan: Plan, record: dict[str, Any]) -> str:
    if record["verdict"] == "not-run":
        return ""
    program = ["snakemake"] if Path("Snakefile").exists() else ["nonignorable", "reproduce"]
    shard, settings = plan.path(_job(plan, record)), plan.results / "settings.yaml"
    return shlex.join(
        [*program, "--cores", "1", "--force", str(shard), "--configfile", str(settings)]
    )


def _job(plan: Plan, record: dict[str, Any]) -> Job:
    if "method" in record:
        design = plan.ppma.tables[record["table"]]
        cell = Cell(design, int(record["n"]), record["lambda_a"] or plan.ppma.lambdas[0])
        return plan.ppma.job(cell, record["method"])
    if record["table"] == "S.2":
        return plan.ppl.growth_job()
    return plan.ppl.job(record["truth"], int(record["n"]), record["model"])
