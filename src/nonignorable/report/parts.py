"""This module holds what the reports on a reproduction and on a user's own study share."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jinja2
import yaml
from markupsafe import Markup, escape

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
    environment.globals |= values
    return environment.get_template(template).render(
        figures={name: base64.b64encode(png).decode() for name, png in run.figures.items()},
        failures=run.failures,
        provenance=provenance(run.shards, run.config["seed"]),
        configuration=yaml.safe_dump(
            run.config, sort_keys=False, default_flow_style=None, allow_unicode=True
        ),
    )


def render_own_study(run: Run, tables: Mapping[str, Table]) -> str:
    """Write the report on a user's own study.

    `tables` are by their paths under tables/, without an ending.
    """
    names = dict.fromkeys(
        shard.recipe.cell.get("scenario") or shard.recipe.cell["truth"] for shard in run.shards
    )
    title = run.config["title"] or f"Simulation study: {', '.join(map(str, names)) or 'empty'}"
    return render_page("own.html", run, title=title, tables=tables)


def _with_subscripts(text: str) -> Markup:
    return Markup(SUBSCRIPTED.sub(lambda m: m[0].replace("_", "<sub>") + "</sub>", escape(text)))
