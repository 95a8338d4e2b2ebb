"""Who was observed at which visits.

An arm is an array of subjects by visits, with NaN where the outcome is missing.
"""

from collections.abc import Sequence

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers, Mask
from nonignorable.estimators.group import Group
from nonignorable.estimators.jit import kernel

_BLOCK = 64


def visits_seen(y: Floats) -> Integers:
    """Count each subject's visits up to the last one observed, any missed ones included."""
    return _last_seen(np.ascontiguousarray(y, dtype=float))


def has_gaps(y: Floats) -> bool:
    unseen = np.isnan(y.T, order="C")
    return bool((unseen[:-1] > unseen[1:]).any())


def gaps_in(y: Floats) -> Mask:
    """Find the gaps, which are the visits that a subject missed before returning."""
    return np.isnan(y) & (np.arange(y.shape[1]) < visits_seen(y)[:, None])


def pattern_counts(y: Floats) -> Integers:
    """Count the subjects who were last observed at each visit."""
    return np.bincount(visits_seen(y) - 1, minlength=y.shape[1])


def seen_at(y: Floats, visit: int) -> Group:
    """Return the moments of visits 0 to `visit`, among the subjects observed at `visit`.

    Any gaps must have been filled.
    """
    size, mean, covariance = _moments_where_seen(np.ascontiguousarray(y), visit)
    return Group(np.asarray(size), mean, covariance)


def first_visit_by_pattern(y: Floats) -> list[Group]:
    seen = visits_seen(y)
    return [Group.of(y[seen == pattern + 1, :1]) for pattern in range(y.shape[1])]


def ridge_for(arms: Sequence[Floats], columns: int) -> float:
    """Give one subject's worth of residual variance if a likelihood may be unbounded, or else 0.

    That is when so few of an arm have every visit so far that a visit's regression, on them and on
    this many `columns`, could all but fit them exactly.
    """
    whole = [np.logical_and.accumulate(~np.isnan(y), axis=1).sum(axis=0) for y in arms]
    visits = arms[0].shape[1]
    spare = 6 if any(map(has_gaps, arms)) else 3
    if visits == 1 or (np.min(whole, axis=0) >= columns + np.arange(visits) + spare).all():
        return 0.0
    return float(np.nanvar(np.diff(np.concatenate(arms)), axis=0).mean() / 2)


def blocks_of(y: Floats) -> list[Floats]:
    """Split the subjects into small blocks, so that arrays of subjects by draws stay in cache."""
    return [y[start : start + _BLOCK] for start in range(0, len(y), _BLOCK)]


@kernel
def _moments_where_seen(y: Floats, visit: int) -> tuple[float, Floats, Floats]:
    """Compute the moments for `seen_at`.

    A fit asks for them many times, and NumPy's overhead would be most of their cost.
    """
    size = 0.0
    mean = np.zeros(visit + 1)
    covariance = np.zeros((visit + 1, visit + 1))
    for row in y:
        if not np.isnan(row[visit]):
            size += 1
            for j in range(visit + 1):
                mean[j] += row[j]
    for j in range(visit + 1):
        mean[j] /= max(size, 1.0)
    for row in y:
        if not np.isnan(row[visit]):
            for j in range(visit + 1):
                for k in range(visit + 1):
                    covariance[j, k] += (row[j] - mean[j]) * (row[k] - mean[k]) * (1 / size)
    return size, mean, covariance


@kernel
def _last_seen(y: Floats) -> Integers:
    last = np.empty(len(y), np.int64)
    for subject in range(len(y)):
        found = 0
        for visit in range(y.shape[1]):
            found = max(found, (visit + 1) * (not np.isnan(y[subject, visit])))
        last[subject] = found
    return last
