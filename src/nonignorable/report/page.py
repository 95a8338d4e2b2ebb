"""This module writes the report on a reproduction, which says whether the published
tables hold up.
"""

import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from nonignorable.comparison.check import FAR_OFF, check
from nonignorable.comparison.compare import Comparison
from nonignorable.comparison.summary import counts_of
from nonignorable.comparison.verdicts import compared_rows
from nonignorable.presentation.typeset import Table, number
from nonignorable.report.findings import answer_of, caveats, findings_of
from nonignorable.report.numbers import MARKS, ComparedTable, Record, compared_tables
from nonignorable.report.parts import Run, render_page


class Erratum(NamedTuple):
    """Hold one finding of a mistake in a supplement, with its evidence."""

    study: str
    title: str
    text: str
    table: Table


class Contents(NamedTuple):
    """Hold what the report on a reproduction shows beyond that on any run."""

    comparisons: Sequence[Comparison]
    #: The tables' titles, by study and table.
    titles: Mapping[str, Mapping[str, str]]
    #: Each study's measures, from which the tables' captions are made.
    measures: Mapping[str, pd.DataFrame]
    errata: Sequence[Erratum]
    #: The audit's table, if the audit was run.
    audit: Sequence[Table]
    #: The tables without verdicts that come before the others, and after them, by study and name.
    before: Mapping[str, Mapping[str, Sequence[Table]]]
    after: Mapping[str, Mapping[str, Sequence[Table]]]
    #: Each study's `paper` and its `terms`, from glossary.yaml.
    glossary: Mapping[str, Mapping[str, Any]]
    choices: Sequence[dict[str, Any]]
    results_dir: Path
    defaults: dict[str, Any]


def erratum(wording: Mapping[str, Any], evidence: pd.DataFrame) -> Erratum:
    """Join an erratum's wording, from errata.yaml, to the evidence that this run computed."""
    headings = wording["columns"]
    decimals = wording.get("decimals", 0)
    rows = [
        [value if isinstance(value, str) else number(value, decimals) for value in values]
        for values in evidence[list(headings)].astype(object).to_numpy()
    ]
    table = Table(wording["caption"], list(headings.values()), rows, wording.get("labels", 1))
    return Erratum(wording["study"], wording["title"], wording["text"], table)


def render(run: Run, contents: Contents) -> str:
    """Write the report as one self-contained HTML page."""
    comparisons = contents.comparisons
    command = partial(_rerun_command, _program(), contents)
    calibrated = [choice for choice in contents.choices if "calibrated_on" in choice]
    studies: list[dict[str, Any]] = [
        {
            "name": (name := comparison.study.name),
            "title": comparison.study.title,
            **contents.glossary[name],
            "before": contents.before.get(name, {}),
            "after": contents.after.get(name, {}),
            "findings": findings_of(comparison),
            "reconstructed": _reconstructed(comparison, contents),
            "units": comparison.study.units,
            "answer": answer_of(comparison, sum(each.study == name for each in contents.errata)),
            "counts": counts_of(comparison.numbers),
            "sd_counts": counts_of(comparison.sds),
            "tables": compared_tables(
                comparison,
                contents.measures[name],
                contents.titles[name],
                command,
                [c for c in calibrated if c["study"] == name and not run.config[name]["published"]],
            ),
        }
        for comparison in comparisons
    ]
    return render_page(
        "report.html",
        run,
        marks=MARKS,
        calibrated={c["name"]: c | {"number": k} for k, c in enumerate(calibrated, 1)},
        studies=studies,
        caveats=caveats(comparisons, run.config, contents.defaults),
        check=check(comparisons),
        far_off=FAR_OFF,
        is_partial=any(study["counts"]["not-run"] for study in studies),
        exceptions=_exceptions([table for study in studies for table in study["tables"]]),
        errata=contents.errata,
        audit=contents.audit,
        choices=contents.choices,
    )


def _reconstructed(comparison: Comparison, contents: Contents) -> str:
    """Warn of the reconstructed choices that a study's agreement rests on."""
    if compared_rows(comparison.numbers).empty:
        return ""
    return " ".join(
        choice["departure"]["text"]
        for choice in contents.choices
        if (choice["study"], choice["standing"]) == (comparison.study.name, "Reconstructed")
    )


def _exceptions(tables: Sequence[ComparedTable]) -> dict[str, list[tuple[ComparedTable, str]]]:
    """Name the numbers that the check leaves out, by the reason."""
    found: dict[str, list[tuple[ComparedTable, str]]] = {}
    for table in tables:
        for row in table.rows:
            for entry in (entry for entry in row.numbers if entry.listed):
                found.setdefault(entry.listed, []).append((table, f"{row.where}: {entry.measure}"))
    return found


def _program() -> list[str]:
    """Give the shortest command that starts this installation from the working folder."""
    folder = Path(sys.executable).parent.resolve()
    # After `make`, the environment has not been activated.
    for name in (".venv/bin/nonignorable", "nonignorable"):
        if (found := shutil.which(name)) and Path(found).resolve().parent == folder:
            return [name]
    return [sys.executable, "-m", "nonignorable"]


def _rerun_command(program: list[str], contents: Contents, record: Record) -> str:
    words = [*program, "show", record["table"]]
    for key, option in {"n": "--n", "lambda_a": "--lambda", "model": "--model"}.items():
        if record.get(key):
            words += [option, record[key]]
    return shlex.join([*words, "--rerun", "--results", str(contents.results_dir)])
