import numpy as np


def draw(n, rng, shift):
    z = rng.normal(size=(n, 2))
    return shift + z[:, 0] + rng.normal(size=n), z, rng.random(n) < 0.3


def truth(shift):
    return shift


def method(y, x, z, lam, rng):
    return rng.choice(x, len(x)).mean(), np.nanstd(y) / 5


def trial(n, rng):
    arms = rng.normal(size=(2, n, 2))
    arms[rng.random((2, n)) < 0.3, 1:] = np.nan
    return arms


def fit(arms, draws, rng):
    return -rng.random((2 * len(arms[0]), draws)), rng.normal(size=(2, draws, 2))


def worst(arms, log_likelihood, replicated):
    return -log_likelihood.min()
