"""Simulated trials with a known effect, and the maximum-likelihood fit of a normal model."""

from functools import cache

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


def covariate_trial(rng, n=100, gaps=0.08, jump=False, effects=(0.0, -0.5)):
    """A wide trial with two covariates, gaps, and about 30% dropout; and the true last effects.

    With `jump`, those who leave go on as the reference arm would, so the effect shrinks by the
    share who left. Leaving then depends on what was seen, less the effects.
    """
    size, arm = n * len(effects), np.repeat(range(len(effects)), n)
    age, male = rng.normal(size=size), rng.integers(2, size=size)
    lags = np.abs(np.subtract.outer(range(4), range(4)))
    errors = rng.multivariate_normal(np.zeros(4), CORRELATIONS["decaying"](lags), size)
    y = errors + np.outer(age, [0.3, 0.4, 0.5, 0.6]) + np.outer(male, [0.5, 0.2, 0, -0.3])
    y += np.outer(np.array(effects)[arm], np.linspace(0, 1, 4))
    chance = expit(-2.3 + 0.7 * (errors if jump else y)[:, :-1])
    gone = np.cumprod(rng.random(chance.shape) > chance, axis=1) == 0
    y[:, 1:][gone] = np.nan
    y[:, 1:-1][~gone[:, 1:] & (rng.random((size, 2)) < gaps)] = np.nan
    frame = pd.DataFrame(y, columns=VISITS).assign(age=age, sex=np.array(["f", "m"])[male])
    frame["arm"] = np.array(["placebo", "drug", "high"])[arm]
    return frame, np.array(effects[1:]) * (_share_staying() if jump else 1)


@cache
def _share_staying():
    lags = np.abs(np.subtract.outer(range(3), range(3)))
    rng = np.random.default_rng(0)
    errors = rng.multivariate_normal(np.zeros(3), CORRELATIONS["decaying"](lags), 400_000)
    return (1 - expit(-2.3 + 0.7 * errors)).prod(axis=1).mean()


def regression_ml(design, y, iterations=60):
    """The coefficients and covariance of a multivariate regression with missing outcomes, by EM."""
    filled = np.where(np.isnan(y), np.nanmean(y, axis=0), y)
    extra = np.zeros((y.shape[1],) * 2)
    patterns, which = np.unique(np.isnan(y), axis=0, return_inverse=True)
    for _ in range(iterations):
        coefficients = np.linalg.lstsq(design, filled)[0]
        mean = design @ coefficients
        covariance = ((filled - mean).T @ (filled - mean) + extra) / len(y)
        extra[:] = 0
        for k, gone in enumerate(patterns):
            rows = which == k
            filled[np.ix_(rows, gone)], left = conditional(y[rows], mean[rows], covariance, gone)
            extra[np.ix_(gone, gone)] += rows.sum() * left
    return coefficients, covariance


def conditional(y, mean, covariance, gone):
    """The mean and covariance of the visits that are `gone`, given the rest."""
    gain = np.linalg.solve(covariance[np.ix_(~gone, ~gone)], covariance[np.ix_(~gone, gone)])
    left = covariance[np.ix_(gone, gone)] - covariance[np.ix_(gone, ~gone)] @ gain
    return mean[..., gone] + (y - mean)[..., ~gone] @ gain, left


def completed_by_assumption(design, y, arms, fit, assumption, shifts, rng=None):
    """Subject by subject, from Carpenter, Roger and Kenward's means. Without `rng`, no noise.

    The design has an intercept and then the arms. `shifts` are by arm and visit since the last.
    """
    coefficients, covariance = fit
    completed = y.copy()
    for row, values in zip(design, completed, strict=True):
        own = row @ coefficients
        reference = own - row[1:arms] @ coefficients[1:arms]
        last = max(np.flatnonzero(~np.isnan(values)), default=-1) + 1
        after, kept = np.arange(len(own)) >= last, (own - reference)[last - 1] if last else 0
        path = {
            "mar": own,
            "j2r": np.where(after, reference, own),
            "cr": reference,
            "cir": np.where(after, reference + kept, own),
        }[assumption]
        for end, mean in ((last, own), (len(own), path)):
            if (gone := np.isnan(values[:end])).any():
                centre, left = conditional(values[:end], mean[:end], covariance[:end, :end], gone)
                noise = np.linalg.cholesky(left) @ rng.normal(size=len(left)) if rng else 0
                values[:end][gone] = centre + noise
        values[last:] += shifts[int(row[1:arms] @ range(1, arms))][: after.sum()]
    return completed
