"""The two commands on large data."""

import os
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import cost_of
from examples.make_data import survey, trial
from nonignorable import sensitivity_of_mean


def sizes():
    """time and peak memory, from file to result"""
    mroz = Path(os.environ.get("NONIGNORABLE_DATA", "")) / "mroz.csv"
    if mroz.is_file():
        data, formula = pd.read_csv(mroz), "log_wage ~ educ + exper + age"
        times = timeit.repeat(
            lambda: sensitivity_of_mean(data, formula, methods=["bayes"], draws=10_000), number=1
        )
        yield f"10,000 Bayesian draws at each of three λ on mroz.csv: {np.median(times):.3f} s"
    else:
        yield "mroz.csv skipped: NONIGNORABLE_DATA does not name its folder"

    rng = np.random.default_rng(0)
    mean = ["--formula", "income ~ age + schooling + region", "--method"]
    dropout = ["--visits", "week0", "week4", "week8", "week12", "--arm", "arm"]
    cases = {
        "mean, 1,000,000 rows, ml and bayes": (survey, 10**6, "mean", [*mean, "ml", "bayes"]),
        "mean, 200,000 rows, spline": (survey, 200_000, "mean", [*mean, "spline"]),
        "dropout, 180 subjects": (trial, 90, "dropout", dropout),
        "dropout, 2,000 subjects": (trial, 1000, "dropout", dropout),
    }
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "data.csv"
        for name, (simulate, n, command, options) in cases.items():
            # The small file compiles the kernels.
            for size in (90, n):
                simulate(rng, size).to_csv(file, index=False)
                cost = cost_of("nonignorable", command, file, *options)
            yield f"{name}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB"
