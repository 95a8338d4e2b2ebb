"""This module computes the deviance information criterion (DIC) of the observed data."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.patterns import blocks_of
from nonignorable.estimators.dropout.posterior import Fit

_DRAWS_BY_SUBJECT = 500


class Deviance(NamedTuple):
    """Hold the deviance at each posterior draw, and at the posterior means."""

    draws: Floats
    at_plug_in: float

    @property
    def mean(self) -> float:
        return float(self.draws.mean())

    @property
    def p_d_plug_in(self) -> float:
        """Return pD as the mean deviance minus the deviance at the posterior means."""
        return self.mean - self.at_plug_in

    @property
    def p_d_variance(self) -> float:
        """Return pD as half the posterior variance of the deviance."""
        return float(self.draws.var(ddof=1) / 2)


def deviance_of(fit: Fit, arms: Sequence[Floats]) -> Deviance:
    pairs = list(zip(fit.arms, arms, strict=True))
    draws = np.sum([posterior.deviance(y) for posterior, y in pairs], axis=0)
    return Deviance(draws, sum(posterior.plug_in().deviance(y).item() for posterior, y in pairs))


def pointwise_log_likelihood(fit: Fit, arms: Sequence[Floats]) -> Floats:
    """Give the log likelihood of each subject's record by draw, arm after arm."""
    pairs = zip(fit.arms, arms, strict=True)
    return np.concatenate([arm.log_likelihood(rows) for arm, y in pairs for rows in blocks_of(y)])


def dic_by_subject(fit: Fit, arms: Sequence[Floats]) -> Floats:
    """Return each subject's part of the DIC with the plug-in pD, arm after arm.

    These give only the standard error of a difference, for which a few hundred draws suffice.
    """
    parts = []
    for whole, y in zip(fit.arms, arms, strict=True):
        posterior = _thinned(whole, len(whole.final_mean()) // _DRAWS_BY_SUBJECT or 1)
        mean = np.concatenate([posterior.log_likelihood(rows).mean(1) for rows in blocks_of(y)])
        parts.append(2 * posterior.plug_in().log_likelihood(y)[:, 0] - 4 * mean)
    return np.concatenate(parts)


def _thinned(draws: Any, step: int) -> Any:
    """Keep one draw in every `step` of a posterior, whose arrays all have draws on the
    last axis.
    """
    if draws is None or isinstance(draws, np.ndarray):
        return None if draws is None else draws[..., ::step].copy()
    parts = [_thinned(part, step) for part in draws]
    return draws._make(parts) if hasattr(draws, "_make") else parts
