"""This module samples by independence Metropolis, with heavy-tailed proposals."""

from typing import NamedTuple

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.variates import chi_squares, standard_normals, state_from

#: Every posterior's draws are this many chains of equal length, end to end.
CHAINS = 4
#: Proposals that each chain spends before its first kept draw.
WARM_UP = 25
_DF = 8.0


class StudentT(NamedTuple):
    """Describe a multivariate t distribution with the scale matrix inv(root @ root.T)."""

    mode: Floats
    root: Floats

    def draw(self, draws: int, rng: np.random.Generator) -> Floats:
        normal = np.linalg.inv(self.root.T) @ standard_normals(rng, len(self.mode), draws)
        return self.mode[:, None] + normal * np.sqrt(_DF / chi_squares(state_from(rng), _DF, draws))

    def log_density(self, points: Floats) -> Floats:
        """Return each column's log density, up to a constant that depends on the
        dimension alone.
        """
        distance = ((self.root.T @ (points - self.mode[:, None])) ** 2).sum(axis=0)
        log_volume = np.log(np.diag(self.root)).sum()
        return log_volume - (_DF + len(self.mode)) / 2 * np.log1p(distance / _DF)


def proposals_for(draws: int) -> int:
    return draws + CHAINS * WARM_UP


def run_chains(log_weights: Floats, rng: np.random.Generator) -> Integers:
    """Run the chains, and return the index of the proposal that is current at each kept step.

    A weight is the target density over the proposal density.
    """
    by_chain = log_weights.reshape(CHAINS, -1)
    return _scan(by_chain, rng.standard_exponential(by_chain.shape))[:, WARM_UP:].ravel()


@kernel
def _scan(log_weights: Floats, exponentials: Floats) -> Integers:
    chains, length = log_weights.shape
    states = np.empty((chains, length), np.int64)
    for chain in range(chains):
        current = 0
        for step in range(length):
            if log_weights[chain, current] - log_weights[chain, step] < exponentials[chain, step]:
                current = step
            states[chain, step] = chain * length + current
    return states
