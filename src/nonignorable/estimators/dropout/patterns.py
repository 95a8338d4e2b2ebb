"""Who was seen when. An arm is an array of subjects by visits, NaN where unseen."""

import numpy as np

from nonignorable.arrays import Floats, Integers, Mask
from nonignorable.estimators.group import Group

_BLOCK = 64


def visits_seen(y: Floats) -> Integers:
    """Up to the last one seen, so that gaps count."""
    seen = np.zeros(len(y), int)
    for number, values in enumerate(y.T, 1):
        np.maximum(seen, number * ~np.isnan(values), out=seen)
    return seen


def has_gaps(y: Floats) -> bool:
    unseen = np.isnan(y.T, order="C")
    return bool((unseen[:-1] > unseen[1:]).any())


def gaps_in(y: Floats) -> Mask:
    """Where a subject was unseen, and later seen."""
    return np.isnan(y) & (np.arange(y.shape[1]) < visits_seen(y)[:, None])


def pattern_counts(y: Floats) -> Integers:
    """How many subjects were last seen at each visit."""
    return np.bincount(visits_seen(y) - 1, minlength=y.shape[1])


def seen_at(y: Floats, visit: int) -> Group:
    """The moments of visits 0 to `visit`, among the subjects seen at `visit`. Gaps are filled."""
    return Group.of(y[~np.isnan(y[:, visit]), : visit + 1])


def first_visit_by_pattern(y: Floats) -> list[Group]:
    seen = visits_seen(y)
    return [Group.of(y[seen == pattern + 1, :1]) for pattern in range(y.shape[1])]


def blocks_of(y: Floats) -> list[Floats]:
    """Subjects a few at a time, so that arrays of subjects by draws stay in cache."""
    return [y[start : start + _BLOCK] for start in range(0, len(y), _BLOCK)]
