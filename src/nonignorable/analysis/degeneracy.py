"""Data to which no normal model can be fitted."""

from collections.abc import Sequence

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.errors import InputError

_LEAST_TOGETHER = 3


def refuse_binary(values: Floats, name: str) -> None:
    """`values` are the outcomes that were seen."""
    low, high = values.min(), values.max()
    if low == high:
        raise InputError(f"{name} is always {low:g}, so there is nothing to model.")
    if ((values == low) | (values == high)).all():
        raise InputError(
            f"{name} takes only two values, {low:g} and {high:g}. These models are for a "
            "continuous outcome; a binary one needs a different model, such as a probit."
        )


def first_dependent(covariance: Floats, tolerance: float = 1e-10) -> int | None:
    """The first column that is constant or a linear function of those before it."""
    remaining = covariance.copy()
    for k in range(len(remaining)):
        if remaining[k, k] <= tolerance * covariance[k, k]:
            return k
        remaining -= np.outer(remaining[k], remaining[k] / remaining[k, k])
    return None


def check_pairs(y: Floats, visits: Sequence[str], where: str = "") -> None:
    """With gaps, two visits may each have subjects and yet too few in common for a covariance."""
    seen = (~np.isnan(y)).astype(float)
    together = seen.T @ seen
    first, second = np.unravel_index(together.argmin(), together.shape)
    if together.min() < _LEAST_TOGETHER:
        raise InputError(
            f"Too few subjects{where} were seen at both {visits[first]} and {visits[second]}: "
            f"{together.min():.0f}, where their covariance needs {_LEAST_TOGETHER}. Leave one out."
        )
