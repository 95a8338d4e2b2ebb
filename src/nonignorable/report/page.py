"""Rendering the report as one self-contained page."""

import base64
import shlex
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd
import yaml

from nonignorable.comparison.check import check_sentence
from nonignorable.comparison.compare import Comparison
from nonignorable.comparison.summary import counts_of
from nonignorable.report.findings import caveats, verdict_of
from nonignorable.report.numbers import MARKS, Record, compared_tables
from nonignorable.report.provenance import provenance
from nonignorable.store.shards import Header
from nonignorable.typeset import Table, number


class Erratum(NamedTuple):
    title: str
    text: str
    table: Table


class Contents(NamedTuple):
    comparisons: Sequence[Comparison]
    #: By study and table.
    titles: Mapping[str, Mapping[str, str]]
    #: PNG images, by name.
    figures: Mapping[str, bytes]
    errata: Sequence[Erratum]
    #: Empty unless the audit was run.
    audit: Sequence[Table]
    #: Those that have no verdicts.
    other_tables: Sequence[Table]
    choices: Sequence[Mapping[str, str]]
    #: By path.
    shards: Mapping[str, Header]
    settings_file: str
    config: dict[str, Any]
    defaults: dict[str, Any]


def erratum(wording: Mapping[str, Any], evidence: pd.DataFrame) -> Erratum:
    headings, decimals = wording["columns"], wording.get("decimals", 0)
    rows = [
        [value if isinstance(value, str) else number(value, decimals) for value in values]
        for values in evidence[list(headings)].astype(object).to_numpy()
    ]
    table = Table(wording["caption"], list(headings.values()), rows, wording.get("labels", 1))
    return Erratum(wording["title"], wording["text"], table)


def render(contents: Contents) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("nonignorable.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    comparisons, command = contents.comparisons, partial(_rerun_command, contents)
    studies = [
        {
            "title": comparison.study.title,
            "units": comparison.study.units,
            "verdict": verdict_of(comparison),
            "counts": counts_of(comparison.numbers),
            "tables": compared_tables(comparison, contents.titles[comparison.study.name], command),
        }
        for comparison in comparisons
    ]
    choices = [[row["study"].upper(), row["choice"], row["standing"]] for row in contents.choices]
    return environment.get_template("report.html").render(
        studies=studies,
        caveats=caveats(comparisons, contents.config, contents.defaults),
        check=check_sentence(comparisons)[1],
        marks=MARKS,
        figures={name: base64.b64encode(png).decode() for name, png in contents.figures.items()},
        errata=contents.errata,
        audit=contents.audit,
        other_tables=contents.other_tables,
        choices=Table("", ["Study", "Choice", "Standing"], choices, labels=3),
        provenance=provenance(list(contents.shards.values()), contents.config["seed"]),
        configuration=yaml.safe_dump(
            contents.config, sort_keys=False, default_flow_style=None, allow_unicode=True
        ),
    )


def _rerun_command(contents: Contents, record: Record) -> str:
    # After `make`, the environment has not been activated.
    local = Path(".venv", "bin", "nonignorable")
    words = [str(local) if local.exists() else local.name, "show", record["table"]]
    for key, option in {"n": "--n", "lambda_a": "--lambda", "model": "--model"}.items():
        if record.get(key):
            words += [option, record[key]]
    return shlex.join([*words, "--rerun", "--results", str(Path(contents.settings_file).parent)])
