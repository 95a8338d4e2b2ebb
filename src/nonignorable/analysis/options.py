"""Checks of the options that both analyses take."""

from collections.abc import Sequence

import numpy as np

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
