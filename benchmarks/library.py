"""The commands on real and on large data."""

import os
import tempfile
import time
import timeit
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pyarrow import csv

from benchmarks.timing import cost_of, cpu_seconds
from examples.make_data import adults, survey, trial
from nonignorable import UnstableResultWarning, sensitivity_of_mean, treatment_effect
from tests.reference.surveys import DESIGN


def real_data():
    """In Python, once loaded."""
    if "NONIGNORABLE_DATA" not in os.environ:
        yield "real data skipped: NONIGNORABLE_DATA does not name their folder"
        return
    warnings.simplefilter("ignore", UnstableResultWarning)
    folder = Path(os.environ["NONIGNORABLE_DATA"])
    mroz, nhanes = (pd.read_csv(folder / name) for name in ("mroz.csv", "nhanes_2011.csv"))
    mean = partial(sensitivity_of_mean, mroz, methods=["bayes"], draws=10_000)
    weighted = partial(sensitivity_of_mean, nhanes, mark_gaps=True, **DESIGN)
    depression = pd.read_csv(folder / "antidepressant.csv")
    copies = [depression.assign(patient=depression["patient"] + 10**6 * k) for k in range(10)]
    layout = {"subject": "patient", "time": "week", "outcome": "change", "baseline": "baseline"}

    def effect(data):
        return treatment_effect(data, arm="arm", **layout).to_frame()

    terms = "age + female + race + educ + own + rooms"
    cases = {
        "Mroz, 10,000 Bayesian draws of a mean at three φ": partial(
            mean, "log_wage ~ educ + exper + age"
        ),
        "the same of a proportion": partial(mean, "wage > 4 ~ educ + exper + age"),
        "NHANES, weighted, a mean by all methods": partial(weighted, f"poverty ~ {terms}"),
        "NHANES, weighted, a proportion": partial(weighted, f"poor ~ {terms}"),
        "antidepressant trial, all assumptions and both variances": partial(effect, depression),
        "ten times its subjects": partial(effect, pd.concat(copies)),
    }
    for name, call in cases.items():
        times = timeit.repeat(call, timer=time.process_time, number=1)
        yield f"{name}: {np.median(times):.3f} CPU s"


def sizes():
    """time and peak memory, from file to result"""
    yield from real_data()
    rng = np.random.default_rng(0)
    mean = ["--formula", "income ~ age + schooling + region", "--method"]
    design = ["--weights", "weight", "--strata", "stratum", "--cluster", "psu", "--mark-gaps"]
    dropout = ["--visits", "week0", "week4", "week8", "week12", "--arm", "arm"]
    replicates = ["--weights", "weight", "--replicate-weights", "rep*", "--replicate-method", "sdr"]
    # The small files come twice, as the first time may compile kernels.
    warm_up = {
        "mean, 500 rows": (survey, 500, "mean", mean[:2]),
        "dropout, 180 subjects": (trial, 90, "dropout", dropout),
        "effect, 180 subjects": (trial, 90, "effect", dropout),
    }
    list(timed(warm_up, rng))
    cases = warm_up | {
        "mean, 1,000,000 rows, ml and bayes": (survey, 10**6, "mean", [*mean, "ml", "bayes"]),
        "mean, 200,000 rows, spline": (survey, 200_000, "mean", [*mean, "spline"]),
        "mean, 200,000 rows in 4,200 clusters, weighted, by sex, all methods": (
            adults,
            1400,
            "mean",
            ["--formula", "income ~ age + schooling + sex", *design, "--by", "sex"],
        ),
        "a proportion in that survey": (
            adults,
            1400,
            "mean",
            ["--formula", "insured ~ age + schooling + sex", *design, "--by", "sex"],
        ),
        "mean, 100,000 rows with 80 replicate weights, all methods": (
            replicated_survey,
            100_000,
            "mean",
            [*mean[:2], *replicates],
        ),
        "a proportion there": (
            replicated_survey,
            100_000,
            "mean",
            ["--formula", "income > 50 ~ age + schooling + region", *replicates],
        ),
        "dropout, 2,000 subjects": (trial, 1000, "dropout", dropout),
        "effect, 20,000 subjects": (trial, 10_000, "effect", dropout),
    }
    yield from timed(cases, rng)


def timed(cases, rng):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "data.csv"
        for name, (simulate, n, command, options) in cases.items():
            simulate(rng, n).to_csv(file, index=False)
            cost = cost_of("nonignorable", command, file, *options)
            yield f"{name}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB"


def replicated_survey(rng, n):
    weights = rng.integers(20, 300, (n, 1))
    factors = 1 + rng.choice([-(0.5**0.5), 0, 0, 0.5**0.5], (n, 80))
    replicates = pd.DataFrame((weights * factors).round().astype(int)).add_prefix("rep")
    return survey(rng, n).assign(weight=weights).join(replicates)


def wide_survey(rng, n):
    z = rng.normal(size=(n, 199)).round(4)
    y = np.where(rng.random(n) < 0.3, np.nan, z.sum(axis=1) + rng.normal(0, 9, n))
    return pd.DataFrame(z).add_prefix("z").assign(y=y)


def long_trial(rng, n, arms=2, gaps=0.0):
    y = rng.normal(size=(n, 20)) + rng.normal(size=(n, 1))
    y[:, 1:][rng.random((n, 19)) < gaps] = np.nan
    y[np.arange(20) >= rng.geometric(0.02, (n, 1))] = np.nan
    return pd.DataFrame(y).add_prefix("v").assign(arm=[f"arm {i % arms}" for i in range(n)])


def limits():
    """the commands near their limits of size"""
    dropout = ["--visits", *(f"v{k}" for k in range(20)), "--arm", "arm", "--model"]
    effect, with_gaps = [*dropout[:-1], "--reference", "arm 0"], partial(long_trial, gaps=0.05)
    cases = {
        "dropout, 20,000 subjects × 20 visits": (long_trial, 20_000, "dropout", dropout[:-1]),
        "mixture, 1,200 subjects × 20 visits × 12 arms": (
            lambda rng, n: long_trial(rng, n, 12),
            1200,
            "dropout",
            [*dropout, "mixture"],
        ),
        "dropout, 2,000 subjects × 20 visits, 5% gaps": (with_gaps, 2000, "dropout", dropout[:-1]),
        "the same with 20,000 subjects": (with_gaps, 20_000, "dropout", dropout[:-1]),
        "effect, 2,000 subjects × 20 visits, 5% gaps": (with_gaps, 2000, "effect", effect),
        "effect, 20,000 subjects × 20 visits": (long_trial, 20_000, "effect", effect),
        "selection-mnar, 5,000 subjects × 20 visits": (
            long_trial,
            5000,
            "dropout",
            [*dropout, "selection-mnar"],
        ),
    }
    yield from timed(cases, np.random.default_rng(0))


def wide_file():
    """`mean` on 100,000 rows × 200 columns, against Arrow's reading of the file"""
    data = wide_survey(np.random.default_rng(0), 100_000)
    with tempfile.TemporaryDirectory() as folder:
        small, wide = Path(folder) / "small.csv", Path(folder) / "wide.csv"
        data.iloc[:500, -3:].to_csv(small, index=False)
        data.to_csv(wide, index=False)
        *_, start, whole = (
            cost_of("nonignorable", "mean", file, "--formula", "y ~ .")
            for file in (small, small, wide)
        )
        arrow = min(cpu_seconds(csv.read_csv, wide) for _ in range(2))
    fit = min(cpu_seconds(sensitivity_of_mean, data, "y ~ .") for _ in range(2))
    reading = whole.cpu_seconds - start.cpu_seconds - fit
    yield f"{whole.seconds:.1f} s, {whole.megabytes:.0f} MB"
    yield f"CPU seconds: start-up {start.cpu_seconds:.1f}, fit {fit:.1f}, the rest {reading:.1f}"
    yield f"the rest over Arrow's {arrow:.2f} s: {reading / arrow:.1f}"
