"""Checks that several analyses share: of their options, and of data that no model can fit."""

from collections.abc import Iterable, Sequence

import numpy as np

from nonignorable.analysis.trial.records import Visit
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.group import Group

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


def refuse_binary(values: Floats, name: str) -> None:
    """Refuse an outcome whose observed `values` are all the same, or take only two values."""
    low, high = values.min(), values.max()
    if low == high:
        raise InputError(f"{name} is always {low:g}, so there is nothing to model.")
    if ((values == low) | (values == high)).all():
        raise InputError(
            f"{name} takes only two values, {low:g} and {high:g}. These models are for a "
            "continuous outcome; a binary one needs a different model, such as a probit."
        )


def first_dependent(data: Floats) -> int | None:
    """Find the first column that is constant, or a linear function of those before it."""
    return first_dependent_in(Group.in_blocks([data], np.ones(len(data))).covariance)


def first_dependent_in(covariance: Floats, tolerance: float = 1e-10) -> int | None:
    remaining = covariance.copy()
    for k in range(len(remaining)):
        if remaining[k, k] <= tolerance * covariance[k, k]:
            return k
        remaining -= np.outer(remaining[k], remaining[k] / remaining[k, k])
    return None


def check_overlap(y: Floats, visits: Sequence[Visit], needed: Sequence[int], where: str) -> None:
    """Refuse two visits that too few subjects share to estimate their covariance."""
    seen = ~np.isnan(y)
    pairs = seen.T @ (1.0 * seen)
    for j, (visit, count) in enumerate(zip(visits[1:], needed[1:], strict=True), start=1):
        other = int(pairs[j, :j].argmin())
        if pairs[j, other] < count:
            rarer = visit if pairs[j, j] < pairs[other, other] else visits[other]
            raise InputError(
                f"Too few subjects{where} were seen at both {visits[other].name} and {visit.name}: "
                f"{pairs[j, other]:.0f}, where the model needs {count}. Leave out {rarer.name} "
                "with ",
                rarer.omission,
                ".",
            )
