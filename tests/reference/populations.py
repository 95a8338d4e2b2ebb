"""Populations, made up or real, in which response follows a known φ; and samples from them."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, ndtri
from scipy.stats import rankdata

from nonignorable import sensitivity_of_mean

_SIZE = 400_000
#: By name: the outcome, from a covariate z, a normal e and a uniform u.
OUTCOMES = {
    "normal": lambda z, e, u: 0.6 * z + 0.8 * e,
    "lognormal": lambda z, e, u: np.exp(0.5 * z + 0.5 * e),
    "long tail": lambda z, e, u: np.exp(0.7 * z + e),
    "half zeros": lambda z, e, u: np.exp(0.5 * z + 0.7 * e) * (u < 0.5),
    "lower half zeros": lambda z, e, u: np.exp(0.5 * z + 0.7 * e) * (0.5 * z + 0.7 * e > 0),
    "normal, ρ = 0.5": lambda z, e, u: 0.5 * z + 0.866 * e,
    "normal, ρ = 0.2": lambda z, e, u: 0.2 * z + 0.98 * e,
}
#: By name: the file, the outcome and its covariates.
REAL = {
    "family income": ("mroz.csv", "nwifeinc", ["huseduc", "husage", "educ", "city"]),
    "poverty ratio": ("nhanes_2011.csv", "poverty", ["age", "educ", "married", "own"]),
    "ozone": ("airquality.csv", "ozone", ["wind", "temp"]),
}
#: The share who respond, the slope of its log odds, whether that is on U's rank, and φ.
RESPONSES = [
    (0.7, 0.0, True, 1),
    (0.4, -0.7, True, 0.5),
    (0.7, -0.7, True, 1),
    (0.7, -0.7, False, 1),
    (0.6, 0.7, False, 1),
]


@cache
def population(name, response):
    """The covariates, the outcome, and each member's chance of responding."""
    if name in REAL:
        file, outcome, covariates = REAL[name]
        data = pd.read_csv(Path(os.environ["NONIGNORABLE_DATA"], file))[[outcome, *covariates]]
        y, z = np.hsplit(data.dropna().to_numpy(float), [1])
        y = y[:, 0]
    else:
        rng = np.random.default_rng(0)
        z = rng.normal(size=(_SIZE, 10 if "0.2" in name else 1))
        z = rng.uniform(-(3**0.5), 3**0.5, z.shape) if name == "long tail" else z
        y = OUTCOMES[name](z[:, 0], rng.normal(size=_SIZE), rng.random(_SIZE))
    rate, slope, on_rank, phi = response
    chances = np.full(len(y), rate)
    # φ is defined by the respondents' proxy, which depends in turn on who responds.
    for _ in range(6):
        moments = np.cov(z.T, y, aweights=chances)
        slopes = np.linalg.solve(moments[:-1, :-1], moments[:-1, -1])
        x = z @ slopes * np.sqrt(moments[-1, -1] / (slopes @ moments[:-1, -1]))
        u = (1 - phi) * x + phi * y
        g = ndtri((rankdata(u) - 0.5) / len(u)) if on_rank else (u - u.mean()) / u.std()
        level = brentq(lambda a, g=g: expit(a + slope * g).mean() - rate, -9, 9, xtol=1e-4)
        chances = expit(level + slope * g)
    return z, y, chances


def analysed(name, response, replicate, n=1500, weighted=False, **options):
    """One sample's result. If it is `weighted`, the upper half is chosen a third as often."""
    z, y, chances = population(name, response)
    rng = np.random.default_rng([replicate, n])
    rows = rng.integers(len(y), size=2 * n)
    weights = np.where(weighted & (y[rows] > np.median(y[:5000])), 3.0, 1.0)
    kept = np.flatnonzero(rng.random(len(rows)) < 1 / weights)[:n]
    rows, weights = rows[kept], weights[kept]
    seen = np.where(rng.random(len(rows)) < chances[rows], y[rows], np.nan)
    options |= {
        "phis": [response[-1]],
        "weights": weights,
        "keep_values": list(range(100)),
        "rng": rng,
    }
    return sensitivity_of_mean(outcome=seen, covariates=z[rows], **options), y.mean()


def findings(name, response, replicate, **options):
    """By method: whether its row covers the mean, whether it is marked, and its width."""
    result, truth = analysed(name, response, replicate, **options)
    return {
        (row.method, what): value
        for row in result.rows
        for what, value in [
            ("covers", row.lower <= truth <= row.upper),
            ("marked", row.misfit or row.unstable),
            ("width", row.upper - row.lower),
        ]
    }
