"""Data to which no normal model can be fitted."""

from collections.abc import Sequence

import numpy as np

from nonignorable.analysis.trial.records import Visit
from nonignorable.arrays import Floats
from nonignorable.errors import InputError
from nonignorable.estimators.group import Group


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


def first_dependent(data: Floats, tolerance: float = 1e-10) -> int | None:
    """The first column that is constant or a linear function of those before it."""
    # About one of its own rows, a constant column is exactly 0.
    covariance = Group.of(data - data[0]).covariance
    remaining = covariance.copy()
    for k in range(len(remaining)):
        if remaining[k, k] <= tolerance * covariance[k, k]:
            return k
        remaining -= np.outer(remaining[k], remaining[k] / remaining[k, k])
    return None


def check_overlap(
    y: Floats, visits: Sequence[Visit], needed: Sequence[int], where: str = "", many: int = 4
) -> None:
    """With gaps, a visit's regression on the earlier ones could fit the few whole records exactly.

    That does no harm only where each pair of visits has `many` times the subjects needed.
    """
    seen = ~np.isnan(y)
    whole, pairs = np.logical_and.accumulate(seen, axis=1).sum(axis=0), seen.T @ (1.0 * seen)
    for j, (visit, count) in enumerate(zip(visits, needed, strict=True)):
        if whole[j] < count and pairs[j, : j + 1].min() < many * count:
            worst = visits[int(pairs[j, : max(j, 1)].argmin())] if pairs[j, j] >= count else visit
            raise InputError(
                f"Too few subjects{where} were seen at {visit.name} and at every visit before it: "
                f"{whole[j]}, where the model needs {count}. Leave out a visit that many missed, "
                f"such as {worst.name}, with ",
                worst.omission,
                ".",
            )
