"""Bias, RMSE, interval width and coverage of each method in the PPMA study."""

from collections.abc import Iterator

import pandas as pd

from nonignorable.studies.measures import Measure, mean_of, proportion, root_mean_square
from nonignorable.studies.plan import Plan
from nonignorable.studies.ppma.grid import Cell

KEYS = ["table", "scenario", "mechanism", "n", "lambda_a", "method", "measure"]
#: The supplement prints every measure times this.
PRINTED_UNIT = 1000


def measures_of(rows: pd.DataFrame) -> tuple[dict[str, Measure], int, int]:
    """The measures of one method in one cell, and the counts of used and failed replicates."""
    used = (rows["status"] == "ok").to_numpy()
    estimate, lower, upper, truth = (
        rows[column].to_numpy()[used] for column in ("estimate", "lower", "upper", "truth")
    )
    covered = (lower <= truth) & (truth <= upper)
    measures = {
        "bias": mean_of(estimate - truth),
        "rmse": root_mean_square(estimate - truth),
        "ciw": mean_of(upper - lower),
        "noncoverage": proportion(~covered),
        "coverage": proportion(covered),
    }
    return measures, int(used.sum()), int((~used).sum())


def performance(plan: Plan, *designs: str) -> pd.DataFrame:
    """A row per number, in printed units and the supplement's order. The keys are text."""
    records = []
    for name in designs or plan.ppma.designs:
        entry = plan.ppma.entries[name]
        design = (entry.table, entry.design.scenario, entry.design.mechanism)
        for n, lam, method, rows in _method_rows(plan, name):
            measures, used, failed = measures_of(rows)
            records += [
                (*design, str(n), lam, method, key, *measure.times(PRINTED_UNIT), used, failed)
                for key, measure in measures.items()
            ]
    values = ["reproduced", "mcse", "dominated", "replications", "failed"]
    return pd.DataFrame(records, columns=KEYS + values)


def audit_coverage(plan: Plan) -> pd.DataFrame:
    records = []
    for job in plan.ppma.audit_jobs():
        design, n, lam = (job.settings[key] for key in ("design", "n", "lambda"))
        for method, rows in plan.read(job).groupby("method", sort=False):
            measures, used, failed = measures_of(rows)
            cell = (design["scenario"], design["mechanism"], n, lam, method)
            records.append((*cell, *measures["coverage"][:2], measures["ciw"].value, used, failed))
    values = ["coverage", "mcse", "width", "replications", "failed"]
    return pd.DataFrame(records, columns=KEYS[1:-1] + values)


def _method_rows(plan: Plan, design: str) -> Iterator[tuple[int, str, str, pd.DataFrame]]:
    """Methods without a λ come first for each n, and once, though every λ's shard has them."""
    grid = plan.ppma
    no_lambda = {"CC", "True", *(k for k, m in grid.own_methods.items() if not m["uses_lambda"])}
    for n in grid.sample_sizes:
        found = {}
        for lam in grid.lambdas:
            for job in grid.cell_jobs(Cell(design, n, lam)):
                for method, rows in plan.read(job).groupby("method", sort=False):
                    found["" if method in no_lambda else lam, method] = rows
        for lam, method in sorted(found, key=lambda key: key[0] != ""):
            yield n, lam, method, found[lam, method]
