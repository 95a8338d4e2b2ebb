"""A user's functions for both studies. Run as a script, it is a plain loop over them."""

import itertools
import sys

import numpy as np

VARY = {"rho": [0.3, 0.6, 0.9], "pull": [0.5, 1], "noise": [1, 2]}
SIZES, METHODS = [100, 400], ["naive", "regression", "quartiles", "trimmed"]
PULLS, TRIAL_SIZES, DRAWS = [0, 0.4, 0.8], [50, 200], 1000


def draw(n, rng, rho, pull, noise):
    z, error = rng.normal(size=(2, n))
    return 3 + rho * z + noise * error, z, rng.logistic(size=n) < pull * z - 0.5


def naive(y, x, z, lam, rng):
    seen = y[~np.isnan(y)]
    return seen.mean(), seen.std(ddof=1) / len(seen) ** 0.5


def regression(y, x, z, lam, rng):
    residuals = (y - x)[~np.isnan(y)]
    return x.mean(), (x.var() / len(x) + residuals.var() / len(residuals)) ** 0.5


def quartiles(y, x, z, lam, rng):
    seen = ~np.isnan(y)
    group = np.searchsorted(np.quantile(x, [0.25, 0.5, 0.75]), x)[seen]
    return (np.bincount(group, y[seen], 4) / np.bincount(group, minlength=4).clip(1)).mean()


def trimmed(y, x, z, lam, rng):
    seen = np.sort(y[~np.isnan(y)])
    return seen[len(seen) // 10 : -(len(seen) // 10)].mean()


def trial(n, rng, pull):
    y = rng.normal(size=(2, n, 1)) + rng.normal(size=(2, n, 3))
    leaves = rng.logistic(size=(2, n, 2)) < pull * y[:, :, 1:] - 1.5
    y[:, :, 1:][np.logical_or.accumulate(leaves, axis=2)] = np.nan
    return y


def model(arms, draws, rng, sd):
    """Independent visits about one mean."""
    y = np.vstack(arms)
    mean = rng.normal(np.nanmean(y), sd / np.sum(~np.isnan(y)) ** 0.5, draws)
    log_likelihood = -np.nansum((y[:, :, None] - mean) ** 2 / (2 * sd**2) + np.log(sd), axis=1)
    return log_likelihood, [rng.normal(mean[:, None], sd, (draws, 3)) for _ in arms]


def waic(arms, log_likelihood, replicated):
    fit = np.log(np.exp(log_likelihood).mean(axis=1))
    return -2 * (fit - log_likelihood.var(axis=1, ddof=1)).sum()


def lpml(arms, log_likelihood, replicated):
    return 2 * np.log(np.exp(-log_likelihood).mean(axis=1)).sum()


def sweep_loop(rng):
    methods, results = [globals()[name] for name in METHODS], []
    for n, *levels, _ in itertools.product(SIZES, *VARY.values(), range(1000)):
        y, z, missing = draw(n, rng, *levels)
        design = np.column_stack([np.ones(n), z])
        x = design @ np.linalg.lstsq(design[~missing], y[~missing])[0]
        y = np.where(missing, np.nan, y)
        results += [method(y, x, z, np.nan, rng) for method in methods]


def criteria_loop(rng):
    results = []
    for n, pull, _ in itertools.product(TRIAL_SIZES, PULLS, range(200)):
        arms = trial(n, rng, pull)
        for sd in (1, 1.5):
            predictions = model(arms, DRAWS, rng, sd)
            results += [criterion(arms, *predictions) for criterion in (waic, lpml)]


if __name__ == "__main__":
    globals()[sys.argv[1]](np.random.default_rng(0))
