"""What all reports share: their frame, where their numbers came from, and the fits that failed."""

import base64
import json
import platform
import subprocess
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd
import pyarrow.parquet as pq
import yaml
from markupsafe import Markup, escape

from nonignorable.comparison.check import check
from nonignorable.comparison.compare import Comparison, compared_rows
from nonignorable.comparison.summary import headlines, side_by_side
from nonignorable.presentation.typeset import SUBSCRIPTED, Table, unnumbered
from nonignorable.store.shards import Header
from nonignorable.studies.replicates import STUDIES


class ReportedRun(NamedTuple):
    """What any report shows of its run."""

    config: dict[str, Any]
    #: PNG images, by name.
    figures: Mapping[str, bytes]
    failures: Table
    shards: Sequence[Header]
    #: The tables that the user laid out, and the paired ones, by their paths under tables/.
    laid_out: Mapping[str, Table]
    paired: Mapping[str, Table]


def render_page(template: str, run: ReportedRun, **values: Any) -> str:
    """Fill a template as one self-contained page. Its macros see `values` too."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("nonignorable.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["symbols"] = _with_subscripts
    environment.filters["unnumbered"] = unnumbered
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
    run: ReportedRun,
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
        side_by_side(
            Comparison(study, table_rows, sds[sds["table"] == name]), measures[study.name][:0]
        )
        for study, numbers, sds in compared
        for name, table_rows in compared_rows(numbers).groupby("table", sort=False)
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


def provenance(shards: Sequence[Header], seed: int) -> dict[str, str]:
    """Describe the run's seed, commit, library versions, platform and time."""
    seconds = [shard.seconds for shard in shards]
    versions = dict.fromkeys(" ".join(pair) for shard in shards for pair in shard.versions.items())
    return {
        "Seed": str(seed),
        "Commit": _commit(),
        "Shards made with": ", ".join(versions),
        "Platform": f"{platform.system()} {platform.machine()}",
        "Time taken": f"{sum(seconds):,.0f} seconds, summed over {len(seconds):,} shards",
        "Report written": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
    }


def _commit() -> str:
    checkout = Path(__file__).parents[3]
    if (checkout / ".git").exists() and (checkout / "src" / "nonignorable").is_dir():
        command = ["git", "-C", str(checkout), "describe", "--always", "--dirty", "--abbrev=12"]
        try:
            return subprocess.run(
                command, capture_output=True, text=True, check=True
            ).stdout.strip()
        except (OSError, subprocess.CalledProcessError):
            return "unknown: git could not be asked"
    origin = json.loads(metadata.distribution("nonignorable").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id", "unknown: not installed from git")


def failures_table(replicates: Mapping[str, str]) -> Table:
    """Count the failures of each method, model and criterion, from each study's file of rows."""
    rows = []
    for name, file in replicates.items():
        method = STUDIES[name].cell[-1]
        statuses = [column for column in pq.read_schema(file).names if column.endswith("status")]
        for column in statuses:
            groups = pq.read_table(file, columns=[method, column]).group_by([method, column])
            counts = groups.aggregate([([], "count_all")]).to_pandas().dropna()
            criterion = column.removesuffix("status").removesuffix("_")
            for fitted, group in counts.sort_values([method, column]).groupby(method):
                if len(failed := group[group[column] != "ok"]):
                    cause = failed.loc[failed["count_all"].idxmax(), column]
                    subject = f"{criterion} of {fitted}" if criterion else fitted
                    totals = (f"{part['count_all'].sum():,}" for part in (failed, group))
                    rows.append([subject, cause.removeprefix("failed: "), *totals])
    caption = "A fit that fails keeps its row, and is left out of the measures."
    return Table(caption, ["Method", "Commonest cause", "Failed", "Fits"], rows, labels=2)
