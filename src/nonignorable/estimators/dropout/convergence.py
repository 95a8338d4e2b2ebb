"""Diagnostics of Markov chains."""

from typing import NamedTuple

import numpy as np

from nonignorable.estimators.dropout.metropolis import CHAINS
from nonignorable.estimators.dropout.posterior import Fit


class Convergence(NamedTuple):
    """The worst bulk effective sample size and rank-normalised R-hat of any sampled parameter."""

    ess: float
    r_hat: float


def convergence_of(fit: Fit) -> Convergence:
    """Independent draws count in full, with an R-hat of 1."""
    if not fit.sampled:
        return Convergence(float(len(fit.arms[0].final_mean())), 1.0)
    # Slow to import, and the directly drawn models do without it.
    from arviz_stats.base import array_stats

    chains = np.reshape(fit.sampled, (len(fit.sampled), CHAINS, -1))
    return Convergence(float(array_stats.ess(chains).min()), float(array_stats.rhat(chains).max()))
