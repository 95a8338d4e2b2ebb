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
from markupsafe import Markup, escape

from nonignorable.comparison.check import FAR_OFF, check
from nonignorable.comparison.compare import Comparison
from nonignorable.comparison.summary import counts_of
from nonignorable.report.findings import answer_of, caveats, findings_of
from nonignorable.report.numbers import MARKS, Record, compared_tables
from nonignorable.report.provenance import provenance
from nonignorable.store.shards import Header
from nonignorable.typeset import SUBSCRIPTED, Table, number


class Erratum(NamedTuple):
    study: str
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
    #: By study and name, tables without verdicts that come before the others, and after them.
    before: Mapping[str, Mapping[str, Sequence[Table]]]
    after: Mapping[str, Mapping[str, Sequence[Table]]]
    #: By study, its `paper` and its `terms`.
    glossary: Mapping[str, Mapping[str, Any]]
    choices: Sequence[dict[str, Any]]
    shards: Sequence[Header]
    results_dir: Path
    config: dict[str, Any]
    defaults: dict[str, Any]


def erratum(wording: Mapping[str, Any], evidence: pd.DataFrame) -> Erratum:
    headings, decimals = wording["columns"], wording.get("decimals", 0)
    rows = [
        [value if isinstance(value, str) else number(value, decimals) for value in values]
        for values in evidence[list(headings)].astype(object).to_numpy()
    ]
    table = Table(wording["caption"], list(headings.values()), rows, wording.get("labels", 1))
    return Erratum(wording["study"], wording["title"], wording["text"], table)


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
            "tables": compared_tables(comparison, contents.titles[name], command),
        }
        for comparison in comparisons
    ]
    calibrated = [choice for choice in contents.choices if "calibrated_on" in choice]
    environment.filters["symbols"] = _with_subscripts
    environment.globals |= {
        "marks": MARKS,
        "calibrated": {c["name"]: c | {"number": k} for k, c in enumerate(calibrated, 1)},
    }
    return environment.get_template("report.html").render(
        studies=studies,
        caveats=caveats(comparisons, contents.config, contents.defaults),
        check=check(comparisons),
        far_off=FAR_OFF,
        figures={name: base64.b64encode(png).decode() for name, png in contents.figures.items()},
        errata=contents.errata,
        audit=contents.audit,
        choices=contents.choices,
        provenance=provenance(contents.shards, contents.config["seed"]),
        configuration=yaml.safe_dump(
            contents.config, sort_keys=False, default_flow_style=None, allow_unicode=True
        ),
    )


def _with_subscripts(text: str) -> Markup:
    return Markup(SUBSCRIPTED.sub(lambda m: m[0].replace("_", "<sub>") + "</sub>", escape(text)))


def _rerun_command(contents: Contents, record: Record) -> str:
    # After `make`, the environment has not been activated.
    local = Path(".venv", "bin", "nonignorable")
    words = [str(local) if local.exists() else local.name, "show", record["table"]]
    for key, option in {"n": "--n", "lambda_a": "--lambda", "model": "--model"}.items():
        if record.get(key):
            words += [option, record[key]]
    return shlex.join([*words, "--rerun", "--results", str(contents.results_dir)])
