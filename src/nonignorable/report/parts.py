"""This module holds what the reports on a reproduction and on a user's own study share."""

import base64
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jinja2
import pandas as pd
import yaml
from markupsafe import Markup, escape

from nonignorable.comparison.check import check
from nonignorable.comparison.compare import Comparison
from nonignorable.comparison.summary import headlines, side_by_side
from nonignorable.comparison.verdicts import compared_rows
from nonignorable.presentation.typeset import SUBSCRIPTED, Table
from nonignorable.report.provenance import provenance
from nonignorable.store.shards import Header


class Run(NamedTuple):
    """Hold what any report shows of its run."""

    config: dict[str, Any]
    #: PNG images, by name.
    figures: Mapping[str, bytes]
    failures: Table
    shards: Sequence[Header]
    #: The tables that the user laid out, and the paired ones, by their paths under tables/.
    laid_out: Mapping[str, Table]
    paired: Mapping[str, Table]


def render_page(template: str, run: Run, **values: Any) -> str:
    """Fill a template as one self-contained page. Its macros see `values` too."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("nonignorable.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["symbols"] = _with_subscripts
    environment.filters["unnumbered"] = lambda text: re.sub(r"^Table \S+\. ", "", text)
    environment.globals |= values
    return environment.get_template(template).render(
        figures={name: base64.b64encode(png).decode() for name, png in run.figures.items()},
        failures=run.failures,
        laid_out=run.laid_out,
        paired=run.paired,
        provenance=provenance(run.shards, run.config["seed"]),
        configuration=yaml.safe_dump(
            run.config, sort_keys=False, default_flow_style=None, allow_unicode=True
        ),
    )


def render_own_study(
    run: Run,
    tables: Mapping[str, Table],
    measures: Mapping[str, pd.DataFrame],
    comparisons: Sequence[Comparison],
    glossary: Sequence[Mapping[str, Any]],
    defaults: dict[str, Any],
) -> str:
    """Write the report on a user's own study, which speaks of that study alone."""
    names = dict.fromkeys(
        shard.recipe.cell.get("scenario") or shard.recipe.cell["truth"] for shard in run.shards
    )
    title = run.config["title"] or f"Simulation study: {', '.join(map(str, names)) or 'empty'}"
    used = {"n/a"}
    for rows in measures.values():
        rows = rows.dropna(subset="value")
        used |= {
            name for key in ("method", "model", "measure") if key in rows for name in rows[key]
        }
        used |= {"λ"} if "lambda_a" in rows and (rows["lambda_a"] != "").any() else set()
    used |= {"relative_precision"} if run.paired else set()
    compared = [
        each
        for each in comparisons
        if run.config[each.study.name]["published"] and each.study.name in measures
    ]
    beside = [
        side_by_side(Comparison(study, own, sds[sds["table"] == name]), measures[study.name][:0])
        for study, numbers, sds in compared
        for name, own in compared_rows(numbers).groupby("table", sort=False)
    ]
    return render_page(
        "own.html",
        run._replace(config={"seed": run.config["seed"]} | _changes(run.config, defaults)),
        title=title,
        tables=tables,
        terms=[entry for entry in glossary if used & set(entry["for"])],
        verdicts=[f"{each.study.title}: {headlines(each)}" for each in compared],
        check=check(compared).reason,
        beside=beside,
    )


def _changes(settings: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _changes(value, defaults[key])
        if isinstance(value, dict) and defaults.get(key)
        else value
        for key, value in settings.items()
        if value != defaults.get(key)
    }


def _with_subscripts(text: str) -> Markup:
    return Markup(SUBSCRIPTED.sub(lambda m: m[0].replace("_", "<sub>") + "</sub>", escape(text)))
