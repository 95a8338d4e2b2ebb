"""This module checks the options that several analyses take."""

from collections.abc import Iterable, Sequence

import numpy as np

from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats

DEFAULT_SEED = 2021


def seed_of(rng: int | np.random.Generator | None) -> int:
    """Turn `rng` into one seed, from which each method or model takes a stream of its own."""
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


def check_shifts(deltas: Iterable[float], outcomes: Floats) -> None:
    """Refuse a δ so large that the outcomes would be lost in its rounding."""
    most = 1e6 * float(np.nanstd(outcomes))
    if not all(abs(delta) <= most for delta in deltas):
        raise InputError(
            f"δ must be a finite number, and at most a million SDs of the outcome ({most:.3g})."
        )
