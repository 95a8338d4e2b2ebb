"""This module refuses data to which no normal model can be fitted."""

from collections.abc import Sequence

import numpy as np

from nonignorable.analysis.trial.records import Visit
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.group import Group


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
