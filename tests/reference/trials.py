"""Simulated trials with a known effect, and the maximum-likelihood fit of a normal model."""

import numpy as np
import pandas as pd
from scipy.special import expit

VISITS = ["week0", "week4", "week8", "week12"]


def simulate_trial(model, n, rng, effects=(0.0, -1.0)):
    """A wide trial that follows `model`, and each arm's true mean at the last visit."""
    frames, truths = [], []
    for arm, effect in enumerate(effects):
        slope = 0.6 + (0 if model == "mixture-shared" else 0.15 * arm)
        shares, first_means = np.array([0.1, 0.12, 0.13, 0.65]), np.array([23, 22, 21, 19.0])
        seen = 1 + rng.choice(4, n, p=shares)
        mixture = model.startswith("mixture")
        y = [rng.normal(first_means[seen - 1] if mixture else 20, 3, n)]
        mean = shares @ first_means if mixture else 20
        for _ in VISITS[1:]:
            y.append(rng.normal(19 + effect + slope * (y[-1] - 20), 2.5))
            mean = 19 + effect + slope * (mean - 20)
        y = np.column_stack(y)
        if not mixture:
            on_seen, on_unseen = (0.1, 0.2) if model == "selection-mnar" else (0.25, 0)
            odds = -1.8 + on_seen * (y[:, :-1] - 20) + on_unseen * (y[:, 1:] - 20)
            seen = 1 + np.cumprod(rng.random(odds.shape) > expit(odds), axis=1).sum(axis=1)
        y[np.arange(4) >= seen[:, None]] = np.nan
        frames.append(pd.DataFrame(y, columns=VISITS).assign(arm=["placebo", "drug", "high"][arm]))
        truths.append(mean)
    return pd.concat(frames, ignore_index=True), truths


#: By the lag between two visits.
CORRELATIONS = {
    "decaying": lambda lag: 0.3 + 0.7 * 0.7**lag,
    "equal": lambda lag: np.where(lag, 0.4, 1),
}


def normal_trial(n, rng, correlation="decaying", on_unseen=0.0, visits=4):
    """Two arms with a baseline, an effect of −0.5 SD at the end, and about 30% dropout.

    A trial with too few completers for the models is drawn again.
    """
    lags = np.abs(np.subtract.outer(range(visits), range(visits)))
    while True:
        arms = []
        for effect in (0, -0.5):
            y = rng.multivariate_normal(
                np.linspace(0, effect, visits), CORRELATIONS[correlation](lags), n
            )
            odds = -2.2 + (0.7 - on_unseen) * y[:, :-1] + on_unseen * y[:, 1:]
            y[:, 1:][np.cumprod(rng.random(odds.shape) > expit(odds), axis=1) == 0] = np.nan
            arms.append(y)
        if min(np.isfinite(y[:, -1]).sum() for y in arms) >= visits + 3:
            return arms


def normal_ml(y, iterations=500):
    """The mean and covariance of incomplete multivariate normal data, by EM."""
    mean, covariance = np.nanmean(y, axis=0), np.diag(np.nanvar(y, axis=0))
    patterns, which = np.unique(np.isnan(y), axis=0, return_inverse=True)
    for _ in range(iterations):
        filled, extra = y.copy(), np.zeros_like(covariance)
        for k, gone in enumerate(patterns):
            rows, kept = which == k, ~gone
            gain = np.linalg.solve(covariance[np.ix_(kept, kept)], covariance[np.ix_(kept, gone)])
            filled[np.ix_(rows, gone)] = mean[gone] + (y[np.ix_(rows, kept)] - mean[kept]) @ gain
            left = covariance[np.ix_(gone, gone)] - covariance[np.ix_(gone, kept)] @ gain
            extra[np.ix_(gone, gone)] += rows.sum() * left
        mean, covariance = filled.mean(axis=0), np.cov(filled.T, bias=True) + extra / len(y)
    return mean, covariance
