"""This module writes the report on a reproduction, which says whether the published
tables hold up.
"""

import shlex
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from nonignorable.comparison.check import FAR_OFF, check
from nonignorable.comparison.compare import Comparison
from nonignorable.comparison.summary import counts_of
from nonignorable.presentation.typeset import Table, number
from nonignorable.report.findings import answer_of, caveats, findings_of
from nonignorable.report.numbers import MARKS, Record, compared_tables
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
    command = partial(_rerun_command, contents)
    studies = [
        {
            "name": (name := comparison.study.name),
            "title": comparison.study.title,
            **contents.glossary[name],
            "before": contents.before.get(name, {}),
            "after": contents.after.get(name, {}),
            "findings": findings_of(comparison),
            "units": comparison.study.units,
            "answer": answer_of(comparison, sum(each.study == name for each in contents.errata)),
            "counts": counts_of(comparison.numbers),
            "sd_counts": counts_of(comparison.sds),
            "tables": compared_tables(
                comparison, contents.measures[name], contents.titles[name], command
            ),
        }
        for comparison in comparisons
    ]
    calibrated = [choice for choice in contents.choices if "calibrated_on" in choice]
    return render_page(
        "report.html",
        run,
        marks=MARKS,
        calibrated={c["name"]: c | {"number": k} for k, c in enumerate(calibrated, 1)},
        studies=studies,
        caveats=caveats(comparisons, run.config, contents.defaults),
        check=check(comparisons),
        far_off=FAR_OFF,
        errata=contents.errata,
        audit=contents.audit,
        choices=contents.choices,
    )


def _rerun_command(contents: Contents, record: Record) -> str:
    # After `make`, the environment has not been activated.
    local = Path(".venv", "bin", "nonignorable")
    words = [str(local) if local.exists() else local.name, "show", record["table"]]
    for key, option in {"n": "--n", "lambda_a": "--lambda", "model": "--model"}.items():
        if record.get(key):
            words += [option, record[key]]
    return shlex.join([*words, "--rerun", "--results", str(contents.results_dir)])
