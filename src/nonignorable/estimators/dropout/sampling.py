"""General samplers: independence Metropolis, and the inverse of a distribution function."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.variates import (
    chi_squares,
    exp,
    standard_normals,
    state_from,
    uniforms,
)

#: Every posterior's draws are this many chains of equal length, end to end.
CHAINS = 4
#: Proposals that each chain spends before its first kept draw.
WARM_UP = 25
_DF = 8.0
_CELLS = 512
_GUIDES = 1024
_NEGLIGIBLE = 1e-13
_LARGEST_SHARE = 0.02


class StudentT(NamedTuple):
    """A multivariate t distribution with the scale matrix inv(root @ root.T)."""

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


def draw_from_grid(
    log_density: Callable[[Floats], Floats],
    low: float,
    high: float,
    draws: int,
    state: Integers,
) -> Floats:
    """Invert the distribution function, on a grid that is refined around every mode."""
    width = (high - low) / _CELLS
    centres: Floats = low + width * (np.arange(_CELLS) + 0.5)
    while True:
        mass, total = _relative_to_largest(log_density(centres))
        if total >= 1 / _LARGEST_SHARE or width < 1e-9:
            return _draw_from_cells(centres, width, mass, draws, state)
        centres, width = _refined(centres, width, mass)


@kernel
def _relative_to_largest(log_mass: Floats) -> tuple[Floats, float]:
    """Give each cell's mass as a multiple of the largest, and the sum of those."""
    largest = log_mass.max()
    mass = np.empty(len(log_mass))
    total = 0.0
    if not np.isfinite(largest):
        raise ValueError("A posterior density is not finite.")
    for cell in range(len(mass)):
        mass[cell] = exp(log_mass[cell] - largest)
        total += mass[cell]
    return mass, total


@kernel
def _refined(centres: Floats, width: float, mass: Floats) -> tuple[Floats, float]:
    """Split the cells that have some mass, and their neighbours, and drop the others."""
    kept = np.empty(len(centres))
    count = 0
    last = len(mass) - 1
    for cell in range(len(mass)):
        kept[count] = centres[cell]
        count += max(mass[max(cell - 1, 0)], mass[cell], mass[min(cell + 1, last)]) > _NEGLIGIBLE
    parts = max(_CELLS // count, 2)
    finer = np.empty(count * parts)
    for cell in range(count):
        for part in range(parts):
            finer[cell * parts + part] = kept[cell] + width * ((part + 0.5) / parts - 0.5)
    return finer, width / parts


@kernel
def _draw_from_cells(
    centres: Floats, width: float, mass: Floats, draws: int, state: Integers
) -> Floats:
    """Draw from the density that is flat within each cell, by Chen and Asau's guide table."""
    ends = np.cumsum(mass)
    # guide[k] is the first cell that ends beyond the share k / len(guide) of the mass.
    guide, cell = np.empty(_GUIDES, np.int64), 0
    for k in range(_GUIDES):
        while ends[cell] < k * (ends[-1] / _GUIDES):
            cell += 1
        guide[k] = cell
    values = uniforms(state, draws)
    for d in range(draws):
        cell = guide[int(values[d] * _GUIDES)]
        target = values[d] * ends[-1]
        while ends[cell] < target:
            cell += 1
        values[d] = centres[cell] + width * (0.5 - (ends[cell] - target) / mass[cell])
    return values
