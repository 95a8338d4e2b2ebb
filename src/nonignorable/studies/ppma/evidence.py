"""Running the small simulations, at n = 400, that are evidence for this study's errata."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nonignorable.studies.measures import combined_error
from nonignorable.studies.ppma.design import PAPER_REPLICATIONS, Design
from nonignorable.studies.ppma.performance import measure
from nonignorable.studies.ppma.samples import draw_samples
from nonignorable.studies.ppma.scenarios import Entry, catalogue
from nonignorable.studies.ppma.simulate import fit_all
from nonignorable.studies.ppma.study import as_printed

_N = 400
#: By scenario, the mechanisms whose tables played no part in choosing the prior or the knots.
_NOT_USED_TO_CHOOSE = {"1": "BC", "3": "ABCD", "4": "CDE", "5": "CDE", "6": "BCE"}


@dataclass(frozen=True)
class Trials:
    """The paper's scenarios, and variants of them, under the run's seed and options."""

    scenarios: dict[str, Any]
    options: dict[str, Any]
    seed: int
    replications: int
    published: pd.DataFrame

    @property
    def replicates(self) -> range:
        return range(min(self.replications, PAPER_REPLICATIONS))

    def entries(self, printed: bool = False) -> dict[str, Entry]:
        return catalogue(self.scenarios, {}, printed)

    def printed(self, entry: Entry, lam: str, method: str) -> pd.Series:
        """Return one method's published numbers, by measure."""
        cell = self.published[["table", "n", "lambda_a", "method"]] == (
            entry.table,
            str(_N),
            lam,
            method,
        )
        return self.published[cell.all(axis=1)].set_index("measure")["value"]

    def run(self, entry: Entry, method: str, lam: str = "0", **options: Any) -> pd.DataFrame:
        """Simulate one method, and return its values and Monte Carlo errors in published units."""
        blocks = draw_samples(entry.design, _N, self.seed, self.replicates)
        rows = pd.DataFrame(
            fit_all(blocks, [method], lam, entry.effort(_N, self.options | options))
        )
        rows = rows.assign(scenario="", mechanism="", n=_N, lambda_a=np.nan)
        return as_printed(measure("", rows)).set_index("measure")[["value", "mcse"]]


def _with(entry: Entry, **changes: Any) -> Entry:
    return entry._replace(design=replace(entry.design, **changes))


def generators(trials: Trials) -> pd.DataFrame:
    """Compare the printed and the calibrated formulas for missingness by their complete-case bias.

    That bias depends on the formula alone.
    """
    printed, records = trials.entries(printed=True), []
    for name, entry in trials.entries().items():
        if entry.misprinted:
            theirs, ours = (trials.run(e, "CC").loc["bias"] for e in (printed[name], entry))
            formulas = formula_of(printed[name].design), formula_of(entry.design)
            records.append(
                (name, trials.printed(entry, "", "CC")["bias"], *theirs, *ours, *formulas)
            )
    values = ["printed_formula", "printed_formula_mcse", "calibrated", "calibrated_mcse"]
    values += ["printed_terms", "calibrated_terms"]
    return pd.DataFrame(records, columns=["design", "published", *values])


def formula_of(design: Design) -> str:
    terms = (f"{weight:g} {term}" for term, weight in design.missingness.items())
    text = " + ".join(term.removesuffix(" intercept").removeprefix("1 ") for term in terms)
    text = text.replace("-", "−").replace("*", "")
    text = text if design.scale == 1 else f"({text}) / {design.scale:g}"
    return text if design.link == "logit" else f"probit: {text}"


def complete_case_intervals(trials: Trials) -> pd.DataFrame:
    """Compare the published complete-case intervals with those from the right standard error."""
    records = []
    for name, entry in trials.entries().items():
        if entry.design.cc_divisor == "n":
            right = trials.run(_with(entry, cc_divisor="r"), "CC")["value"]
            printed = trials.printed(entry, "", "CC")
            pairs = [(printed[key], right[key]) for key in ("ciw", "noncoverage")]
            records.append((name, *pairs[0], *pairs[1]))
    columns = ["design", "published_ciw", "right_ciw", "published_noncoverage", "right_noncoverage"]
    return pd.DataFrame(records, columns=columns)


def bootstrap_slope(trials: Trials) -> pd.DataFrame:
    """Compare PPMA-ML's published width with ours, with the slope fixed and recomputed."""
    entry = trials.entries()["6A"]
    records: list[tuple[Any, ...]]
    records = [("published", trials.printed(entry, "inf", "PPMA-ML")["ciw"], np.nan)]
    for slope in ("fixed", "recomputed"):
        widths = trials.run(_with(entry, bootstrap_slope=slope), "PPMA-ML", "inf").loc["ciw"]
        records.append((slope, *widths))
    return pd.DataFrame(records, columns=["slope", "ciw", "mcse"])


def spline_prior(trials: Trials) -> pd.DataFrame:
    """Compare S-PPMA's width under two priors at λ = 0, where the hot deck plays no part."""
    records = []
    for name in (s + mechanism for s, some in _NOT_USED_TO_CHOOSE.items() for mechanism in some):
        entry = trials.entries()[name]
        record = [name, published := trials.printed(entry, "0", "S-PPMA")["ciw"]]
        for prior in (1e-5, 1e-4):
            width, mcse = trials.run(entry, "S-PPMA", knots=None, spline_prior=prior).loc["ciw"]
            run = {"published": published, "reproduced": width, "mcse": mcse, "measure": "ciw"}
            run |= {
                "replications": len(trials.replicates),
                "published_replications": PAPER_REPLICATIONS,
            }
            se = combined_error(pd.DataFrame([run]).assign(rounding=1))
            record += [width, (width - published) / se.item()]
        records.append(record)
    values = ["printed_prior", "printed_prior_z", "implied_prior", "implied_prior_z"]
    each = pd.DataFrame(records, columns=["design", "published", *values])
    # The tables have data sets of their own, so their z are independent.
    together = each.mean(numeric_only=True)
    together[["printed_prior_z", "implied_prior_z"]] *= np.sqrt(len(each))
    return pd.concat([each, pd.DataFrame([{"design": "all", **together}])], ignore_index=True)


EVIDENCE: dict[str, Callable[[Trials], pd.DataFrame]] = {
    "generators": generators,
    "complete-cases": complete_case_intervals,
    "bootstrap-slope": bootstrap_slope,
    "spline-prior": spline_prior,
}
