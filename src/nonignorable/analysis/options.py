"""Checks of the options that both analyses take."""

from collections.abc import Sequence

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.errors import InputError

DEFAULT_SEED = 2021


def seed_of(rng: int | np.random.Generator | None) -> int:
    """One seed, from which each method or model takes a stream of its own."""
    if isinstance(rng, int | np.integer):
        return int(rng)
    return int(np.random.default_rng(rng).integers(2**63))


def chosen(kind: str, names: str | Sequence[str], allowed: Sequence[str]) -> list[str]:
    wanted = [name.lower() for name in ([names] if isinstance(names, str) else names)]
    if not wanted or not set(wanted) <= set(allowed):
        raise InputError(f"The {kind} must be among {', '.join(allowed)}; got {wanted}.")
    return list(dict.fromkeys(wanted))


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} must be between {low:,} and {high:,}; got {value:,}.")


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
