"""Direct draws from a density in one dimension."""

from collections.abc import Callable

import numpy as np

from nonignorable.arrays import Floats

_CELLS = 512
_NEGLIGIBLE = 30.0
_LARGEST_SHARE = 0.02


def draw_from_grid(
    log_density: Callable[[Floats], Floats],
    low: float,
    high: float,
    draws: int,
    rng: np.random.Generator,
) -> Floats:
    """Invert the distribution function, on a grid that is refined around every mode."""
    width = (high - low) / _CELLS
    left = low + width * np.arange(_CELLS)
    while True:
        log_mass = log_density(left + width / 2)
        log_mass -= log_mass.max()
        mass = np.exp(log_mass)
        if not mass.sum() < 1 / _LARGEST_SHARE or width < 1e-9:
            break
        kept = left[np.convolve(log_mass > -_NEGLIGIBLE, np.ones(3), "same") > 0]
        parts = max(_CELLS // len(kept), 2)
        width /= parts
        left = (kept[:, None] + width * np.arange(parts)).ravel()
    cells = rng.permutation(np.repeat(left, rng.multinomial(draws, mass / mass.sum())))
    return cells + width * rng.random(draws)
