"""Diagnosing the convergence of Markov chains (Vehtari and others 2021).

ArviZ gives the same, and the tests compare with it; but it took half the time of a fit.
"""

import functools
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.dropout.criteria import Fit
from nonignorable.estimators.dropout.sampling import CHAINS
from nonignorable.estimators.jit import kernel

LEAST_ESS = 400
MOST_R_HAT = 1.01
_AT_ONCE = 16


class Convergence(NamedTuple):
    """The worst bulk effective sample size and R-hat of any sampled parameter."""

    ess: float
    r_hat: float

    @property
    def is_enough(self) -> bool:
        return self.ess >= LEAST_ESS and self.r_hat <= MOST_R_HAT


def convergence_of(fit: Fit) -> Convergence:
    """Diagnose a fit's chains. Independent draws count in full, with an R-hat of 1."""
    if not fit.sampled:
        return Convergence(float(len(fit.arms[0].final_mean())), 1.0)
    return worst_of(fit.sampled)


def worst_of(parameters: Sequence[Floats]) -> Convergence:
    """Diagnose each parameter's draws, which are those of one chain after another."""
    starts = range(0, len(parameters), _AT_ONCE)
    ess, r_hat = np.hstack([_diagnose(np.array(parameters[k : k + _AT_ONCE])) for k in starts])
    return Convergence(float(ess.min()), float(r_hat.max()))


def _diagnose(draws: Floats) -> Floats:
    chains = draws.reshape(len(draws), CHAINS, -1)
    length = chains.shape[2] // 2
    halves = np.hstack([chains[:, :, :length], chains[:, :, -length:]]).reshape(len(draws), -1)
    folded = np.abs(halves - np.median(halves, axis=1, keepdims=True))
    scores = _normal_scores(halves.shape[1])
    bulk, tail = (
        _by_rank(values, np.argsort(values), scores).reshape(len(draws), -1, length)
        for values in (halves, folded)
    )
    with np.errstate(all="ignore"):
        within, total = np.transpose([_variances(bulk), _variances(tail)], (1, 0, 2))
        return np.array([_ess(bulk, within[0], total[0]), np.sqrt(total / within).max(axis=0)])


def _variances(chains: Floats) -> tuple[Floats, Floats]:
    """Return each parameter's variance within chains, and its total variance."""
    within = chains.var(axis=2, ddof=1).mean(axis=1)
    length = chains.shape[2]
    return within, within * (length - 1) / length + chains.mean(axis=2).var(axis=1, ddof=1)


def _ess(chains: Floats, within: Floats, total: Floats) -> Floats:
    """Return each parameter's effective sample size, by Geyer's initial monotone sequence."""
    length, size = chains.shape[2], chains[0].size
    spectrum = np.fft.rfft(chains - chains.mean(axis=2, keepdims=True), 2 * length)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=1)
    covariance = np.fft.irfft(power)[:, : length - length % 2] / length
    correlation = 1 - (within[:, None] - covariance) / total[:, None]
    correlation[:, 0] = 1
    pairs = np.minimum.accumulate(correlation[:, ::2] + correlation[:, 1::2], axis=1)
    kept = np.minimum((pairs > 0).sum(axis=1), pairs.shape[1] - 1)
    following = np.maximum(correlation[np.arange(len(kept)), 2 * kept], 0)
    time = 2 * np.maximum(pairs, 0).sum(axis=1) - 1 + following
    return size / np.maximum(time, 1 / np.log10(size))


@functools.lru_cache(4)
def _normal_scores(size: int) -> Floats:
    """Return the normal scores of the ranks 1, 1½, 2 and so on up to `size`."""
    # SciPy's quantile function is no faster than its import is slow.
    shares = (np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4)
    return np.array(list(map(NormalDist().inv_cdf, shares.tolist())))


@kernel
def _by_rank(values: Floats, order: Integers, scores: Floats) -> Floats:
    """Replace each value by its rank's score.

    Ties, which a Metropolis chain is full of, get the score of their mean rank.
    """
    result = np.empty_like(values)
    for row in range(len(values)):
        first, places = 0, order[row]
        for last in range(len(places)):
            if (
                last + 1 == len(places)
                or values[row, places[last + 1]] != values[row, places[last]]
            ):
                for tied in range(first, last + 1):
                    result[row, places[tied]] = scores[first + last]
                first = last + 1
    return result
