import numpy as np


def weighted_mean(y, x, z, lam, rng):
    """Weight respondents by the response rate in their fifth of the proxy."""
    fifth = np.searchsorted(np.quantile(x, [0.2, 0.4, 0.6, 0.8]), x)
    groups = [y[(fifth == k) & ~np.isnan(y)] for k in range(5)]
    means = np.array([group.mean() for group in groups])
    within = np.mean([group.var(ddof=1) / len(group) for group in groups]) / 5
    return means.mean(), np.sqrt(within + means.var() / len(y))
