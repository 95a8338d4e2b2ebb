"""Rendering the report as one self-contained page."""

import base64
from collections.abc import Mapping
from pathlib import Path

import jinja2
import pandas as pd
import yaml

from nonignorable.report.contents import figure_names
from nonignorable.report.errata import audit_table, errata
from nonignorable.report.findings import caveats, verdict_of
from nonignorable.report.numbers import MARKS, compared_tables
from nonignorable.report.provenance import provenance
from nonignorable.studies.comparison.compare import PUBLISHED
from nonignorable.studies.comparison.discrepancies import known_discrepancies
from nonignorable.studies.comparison.summary import TITLES, check_sentence, counts_of
from nonignorable.studies.config import Config
from nonignorable.studies.plan import Plan
from nonignorable.studies.ppl.tables import build_table
from nonignorable.studies.ppma.tables import UNITS
from nonignorable.studies.typeset import Table


def render(
    plan: Plan, comparisons: Mapping[str, pd.DataFrame], defaults: Config, audited: bool
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("nonignorable.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    studies = [
        {
            "key": study,
            "title": TITLES[study],
            "verdict": verdict_of(study, numbers),
            "counts": counts_of(numbers),
            "tables": compared_tables(plan, study, numbers),
        }
        for study, numbers in comparisons.items()
    ]
    choices = _choices()
    notes = pd.concat(comparisons.values())["note"]
    return environment.get_template("report.html").render(
        studies=studies,
        caveats=caveats(plan, comparisons, defaults),
        check=check_sentence(comparisons)[1],
        marks=MARKS,
        surrogate=plan.ppl.uses_surrogate,
        ppma_units=UNITS,
        figures={
            name: _encoded(plan.results / "figures" / f"{name}.png") for name in figure_names(plan)
        },
        errata=errata(plan),
        audit=audit_table(plan, comparisons["ppma"]) if audited else None,
        discrepancies=[
            (entry, notes.str.startswith(entry.id).sum(), (notes == entry.id).sum())
            for entry in known_discrepancies()
        ],
        further_tables=_further_tables(plan),
        choices=choices,
        calibrated=sum(standing.startswith("Calibrated") for *_, standing in choices.rows),
        provenance=provenance(plan),
        configuration=yaml.safe_dump(
            plan.config, sort_keys=False, default_flow_style=None, allow_unicode=True
        ),
    )


def _encoded(path: Path) -> str:
    return base64.b64encode(path.read_bytes()).decode()


def _further_tables(plan: Plan) -> dict[str, Table]:
    """Those of the second study that have no verdicts."""
    names = [name for name in ("S.1", "S.2-correlations", "picks") if name in plan.ppl.tables]
    tables: dict[str, Table] = {name: build_table(plan, name)[0] for name in names}
    if "S.1" in tables:
        tables["S.1"] = _beside_printed_s1(tables["S.1"])
    return tables


def _beside_printed_s1(table: Table) -> Table:
    printed = {
        key: ", ".join(f"{mean} ({sd})" for mean, sd in zip(rows["mean"], rows["sd"], strict=True))
        for key, rows in pd.read_csv(PUBLISHED / "growth-hormone.csv").groupby(["arm", "pattern"])
    }
    rows, arm = [], ""
    for row in table.rows:
        arm = row[0] or arm
        rows.append([*row, printed.get((arm, row[1]), "")])
    return table._replace(header=[*table.header, "Published"], rows=rows)


def _choices() -> Table:
    lines = (PUBLISHED.parent / "choices.md").read_text(encoding="utf-8").splitlines()
    header, _, *rows = (line.strip("| ").split(" | ") for line in lines if line.startswith("|"))
    return Table("", header, rows, labels=len(header))
