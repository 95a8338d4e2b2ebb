"""This module draws from a density in one dimension, without a Markov chain."""

from collections.abc import Callable

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.elementary import exp
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.variates import uniforms

_CELLS = 512
_GUIDES = 1024
_NEGLIGIBLE = 1e-13
_LARGEST_SHARE = 0.02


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
