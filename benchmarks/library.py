"""The two commands on large data."""

import os
import tempfile
import timeit
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import cost_of
from examples.make_data import survey, trial
from nonignorable import UnstableResultWarning, sensitivity_of_mean


def sizes():
    """time and peak memory, from file to result"""
    mroz = Path(os.environ.get("NONIGNORABLE_DATA", "")) / "mroz.csv"
    if mroz.is_file():
        data, formula = pd.read_csv(mroz), "log_wage ~ educ + exper + age"
        warnings.simplefilter("ignore", UnstableResultWarning)
        times = timeit.repeat(
            lambda: sensitivity_of_mean(data, formula, methods=["bayes"], draws=10_000), number=1
        )
        yield f"10,000 Bayesian draws at each of three λ on mroz.csv: {np.median(times):.3f} s"
    else:
        yield "mroz.csv skipped: NONIGNORABLE_DATA does not name its folder"

    rng = np.random.default_rng(0)
    mean = ["--formula", "income ~ age + schooling + region", "--method"]
    dropout = ["--visits", "week0", "week4", "week8", "week12", "--arm", "arm"]
    # The small files come twice, as the first time may compile kernels.
    warm_up = {
        "mean, 500 rows": (survey, 500, "mean", mean[:2]),
        "dropout, 180 subjects": (trial, 90, "dropout", dropout),
    }
    list(timed(warm_up, rng))
    cases = warm_up | {
        "mean, 1,000,000 rows, ml and bayes": (survey, 10**6, "mean", [*mean, "ml", "bayes"]),
        "mean, 200,000 rows, spline": (survey, 200_000, "mean", [*mean, "spline"]),
        "dropout, 2,000 subjects": (trial, 1000, "dropout", dropout),
    }
    yield from timed(cases, rng)


def timed(cases, rng):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "data.csv"
        for name, (simulate, n, command, options) in cases.items():
            simulate(rng, n).to_csv(file, index=False)
            cost = cost_of("nonignorable", command, file, *options)
            yield f"{name}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB"


def wide_survey(rng, n):
    z = rng.normal(size=(n, 199)).round(4)
    y = np.where(rng.random(n) < 0.3, np.nan, z.sum(axis=1) + rng.normal(0, 9, n))
    return pd.DataFrame(z).add_prefix("z").assign(y=y)


def long_trial(rng, n, arms=2):
    y = rng.normal(size=(n, 20)) + rng.normal(size=(n, 1))
    y[np.arange(20) >= rng.geometric(0.02, (n, 1))] = np.nan
    return pd.DataFrame(y).add_prefix("v").assign(arm=[f"arm {i % arms}" for i in range(n)])


def limits():
    """the commands near their limits of size"""
    dropout = ["--visits", *(f"v{k}" for k in range(20)), "--arm", "arm", "--model"]
    cases = {
        "mean, 100,000 rows × 200 columns": (wide_survey, 100_000, "mean", ["--formula", "y ~ ."]),
        "dropout, 20,000 subjects × 20 visits": (long_trial, 20_000, "dropout", dropout[:-1]),
        "mixture, 1,200 subjects × 20 visits × 12 arms": (
            lambda rng, n: long_trial(rng, n, 12),
            1200,
            "dropout",
            [*dropout, "mixture"],
        ),
        "selection-mnar, 5,000 subjects × 20 visits": (
            long_trial,
            5000,
            "dropout",
            [*dropout, "selection-mnar"],
        ),
    }
    yield from timed(cases, np.random.default_rng(0))
