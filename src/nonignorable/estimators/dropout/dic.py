"""The deviance information criterion of the observed data."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.estimators.dropout.patterns import blocks_of
from nonignorable.estimators.dropout.posterior import Fit


class Deviance(NamedTuple):
    draws: Floats
    at_plug_in: float

    @property
    def mean(self) -> float:
        return float(self.draws.mean())

    @property
    def p_d_plug_in(self) -> float:
        """The mean deviance minus the deviance at the posterior means."""
        return self.mean - self.at_plug_in

    @property
    def p_d_variance(self) -> float:
        """Half the posterior variance of the deviance."""
        return float(self.draws.var(ddof=1) / 2)


def deviance_of(fit: Fit, arms: Sequence[Floats]) -> Deviance:
    pairs = list(zip(fit.arms, arms, strict=True))
    draws = np.sum([posterior.deviance(y) for posterior, y in pairs], axis=0)
    return Deviance(draws, sum(posterior.plug_in().deviance(y).item() for posterior, y in pairs))


def dic_by_subject(fit: Fit, arms: Sequence[Floats]) -> Floats:
    """Each subject's part of the DIC with the plug-in pD, arm after arm."""
    parts = []
    for posterior, y in zip(fit.arms, arms, strict=True):
        mean = np.concatenate([posterior.log_likelihood(rows).mean(1) for rows in blocks_of(y)])
        parts.append(2 * posterior.plug_in().log_likelihood(y)[:, 0] - 4 * mean)
    return np.concatenate(parts)
