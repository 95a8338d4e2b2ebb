"""Small simulations that show what the printed tables imply about how they were made.

They use the run's seed, and its number of replications up to the paper's.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

from nonignorable.arrays import Floats
from nonignorable.estimators.dropout.dic import Deviance, deviance_of
from nonignorable.streams import stream
from nonignorable.studies.comparison.compare import KEYS, PUBLISHED, read_numbers
from nonignorable.studies.measures import Measure
from nonignorable.studies.plan import Plan
from nonignorable.studies.ppl import grid as ppl_grid
from nonignorable.studies.ppl import simulate as ppl_simulation
from nonignorable.studies.ppl.generate import replicate_trial
from nonignorable.studies.ppl.models import MODELS, SIMULATION_PRIORS
from nonignorable.studies.ppma import grid as ppma_grid
from nonignorable.studies.ppma.design import Design
from nonignorable.studies.ppma.methods import Effort, complete_cases, ppma_ml
from nonignorable.studies.ppma.performance import PRINTED_UNIT, measures_of
from nonignorable.studies.ppma.scenarios import Entry, catalogue
from nonignorable.studies.ppma.simulate import Fitter, run_fitters

_N = 400
_LARGE_N = 2000


def generators(plan: Plan) -> pd.DataFrame:
    """The complete-case bias depends on the generator alone."""
    printed = catalogue({}, printed=True)
    records = []
    for name, entry in catalogue({}).items():
        if entry.misprinted:
            theirs, ours = (_complete_cases(plan, e.design)["bias"] for e in (printed[name], entry))
            published = _ppma(entry, "", "CC", "bias")
            records.append((name, published, *theirs[:2], *ours[:2]))
    values = ["printed_formula", "printed_formula_mcse", "calibrated", "calibrated_mcse"]
    return pd.DataFrame(records, columns=["design", "published", *values])


def complete_case_intervals(plan: Plan) -> pd.DataFrame:
    records = []
    for name, entry in catalogue({}).items():
        if entry.design.cc_divisor == "n":
            right = _complete_cases(plan, replace(entry.design, cc_divisor="r"))
            pairs = [(_ppma(entry, "", "CC", m), right[m].value) for m in ("ciw", "noncoverage")]
            records.append((name, *pairs[0], *pairs[1]))
    columns = ["design", "published_ciw", "right_ciw", "published_noncoverage", "right_noncoverage"]
    return pd.DataFrame(records, columns=columns)


def bootstrap_slope(plan: Plan) -> pd.DataFrame:
    entry = catalogue({})["6A"]
    effort = Effort(**plan.ppma.job(ppma_grid.Cell("6A", _N, "inf")).settings["effort"])
    fit = partial(ppma_ml, lam=np.inf, effort=effort)
    records = [("published", _ppma(entry, "inf", "PPMA-ML", "ciw"), np.nan)]
    for slope in ("fixed", "recomputed"):
        design = replace(entry.design, bootstrap_slope=slope)
        records.append((slope, *_measures(plan, design, "PPMA-ML", "inf", fit)["ciw"][:2]))
    return pd.DataFrame(records, columns=["slope", "ciw", "mcse"])


def round_to_four_digits(values: Floats) -> Floats:
    unit = 10.0 ** (np.floor(np.log10(np.abs(values))) - 3)
    return np.round(values / unit) * unit


def rounded_deviances(plan: Plan) -> pd.DataFrame:
    records = []
    for model in ("MM1", "MM2"):
        published = _published("ppl")["S.3", "MM2", str(_LARGE_N), model, "", "p_d"]
        for replicate in range(min(plan.ppl.replications, 50)):
            arms, _ = replicate_trial("MM2", _LARGE_N, plan.ppl.seed, replicate)
            rng = stream(plan.ppl.seed, "errata", replicate, model)
            exact = deviance_of(MODELS[model](arms, SIMULATION_PRIORS, plan.ppl.draws, rng), arms)
            rounded = Deviance(round_to_four_digits(exact.draws), exact.at_plug_in)
            records.append((model, published, exact.p_d_variance, rounded.p_d_variance))
    frame = pd.DataFrame(records, columns=["model", "published", "exact", "rounded"])
    return frame.groupby("model", as_index=False).mean()


def stuck_chains(plan: Plan) -> pd.DataFrame:
    """Data sets by the mode that holds most of their posterior."""
    job = plan.ppl.job("MM1", _LARGE_N, "MM2")
    job = replace(job, stop=min(job.stop, ppl_grid.PAPER_REPLICATIONS))
    rows = pd.DataFrame(ppl_simulation.simulate(job)).query("status == 'ok'")
    arms = [np.where(rows[f"{visit}_follows_arm_1"] > 0.5, 1, 2) for visit in ("y2", "y3")]
    groups = [(f"Y2 follows arm {a}, Y3 arm {b}", part) for (a, b), part in rows.groupby(arms)]
    columns = ["deviance", "gof_t2", "complexity_t2"]
    records = [(name, len(part), *part[columns].mean()) for name, part in [*groups, ("all", rows)]]
    cell = ("MM1", str(_LARGE_N), "MM2")
    keys = [
        ("S.3", *cell, "", "deviance"),
        *(("S.9", *cell, "T2", m) for m in ("gof", "complexity")),
    ]
    records.append(("published", ppl_grid.PAPER_REPLICATIONS, *_published("ppl")[keys]))
    return pd.DataFrame(records, columns=["mode", "data_sets", *columns])


EVIDENCE: dict[str, Callable[[Plan], pd.DataFrame]] = {
    "generators": generators,
    "complete-cases": complete_case_intervals,
    "bootstrap-slope": bootstrap_slope,
    "rounded-deviances": rounded_deviances,
    "stuck-chains": stuck_chains,
}


@cache
def _published(study: str) -> pd.Series:
    return read_numbers(PUBLISHED / f"{study}.csv", study).set_index(KEYS[study])["value"]


def _ppma(entry: Entry, lam: str, method: str, measure: str) -> float:
    design = entry.design
    return _published("ppma")[
        entry.table, design.scenario, design.mechanism, str(_N), lam, method, measure
    ]


def _complete_cases(plan: Plan, design: Design) -> dict[str, Measure]:
    return _measures(plan, design, "CC", None, lambda data, _: complete_cases(data))


def _measures(
    plan: Plan, design: Design, method: str, lam: str | None, fit: Fitter
) -> dict[str, Measure]:
    replicates = range(min(plan.ppma.replications, ppma_grid.PAPER_REPLICATIONS))
    rows = run_fitters(design, _N, plan.ppma.seed, replicates, {(method, lam): fit})
    return {name: m.times(PRINTED_UNIT) for name, m in measures_of(pd.DataFrame(rows))[0].items()}
