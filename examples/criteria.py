import numpy as np
from scipy.special import logsumexp


def trial(n, rng, pull):
    """Three visits. The log odds of leaving rise by `pull` with the outcome that goes unseen."""
    arms = []
    for gain in (0, 0.5):
        y = rng.normal(size=(n, 1)) + rng.normal(size=(n, 3)) + gain * np.arange(3)
        leaves = rng.logistic(size=(n, 2)) < -1.5 + pull * y[:, 1:]
        y[:, 1:][np.logical_or.accumulate(leaves, axis=1)] = np.nan
        arms.append(y)
    return arms


def waic(arms, log_likelihood, replicated):
    """Watanabe's criterion on the scale of the deviance, with the variance as its penalty."""
    fit = logsumexp(log_likelihood, axis=1) - np.log(log_likelihood.shape[1])
    return -2 * (fit - log_likelihood.var(axis=1, ddof=1)).sum()
