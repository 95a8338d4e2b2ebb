"""The sufficient statistics in each replicate of a survey's jackknife."""

from collections.abc import Iterator

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.estimators.group import Group
from nonignorable.estimators.ppma.bootstrap import UnitSums, moments_of_totals
from nonignorable.estimators.ppma.moments import SampleMoments
from nonignorable.estimators.survey import Jackknife

#: Replicates are made this many sums at a time, which keeps memory flat.
_SUMS_AT_ONCE = 2_000_000


def replicated_moments(
    z: Floats, y: Floats, weights: Floats, at_stake: Floats, jackknife: Jackknife
) -> Iterator[SampleMoments]:
    """In batches. Respondents come first, and a dropped row loses `at_stake` of its weight."""
    r = np.count_nonzero(~np.isnan(y))
    seen, unseen = (
        _groups(z[rows], outcome, weights[rows], at_stake[rows], jackknife.of_rows(rows))
        for rows, outcome in ((slice(r), y[:r]), (slice(r, None), np.zeros(len(y) - r)))
    )
    for respondents, (size, mean, covariance) in zip(seen, unseen, strict=True):
        yield SampleMoments(respondents, Group(size, mean[:, :-1], covariance[:, :-1, :-1]))


def _groups(
    z: Floats, y: Floats, weights: Floats, at_stake: Floats, jackknife: Jackknife
) -> Iterator[Group]:
    centre = np.zeros(z.shape[1] + 1)
    dropped = UnitSums.of(z, y, centre, at_stake, jackknife.dropped_by, len(jackknife.kept)).sums
    totals = dropped.sum(axis=0)
    if not np.array_equal(weights, at_stake):
        totals = UnitSums.of(z, y, centre, weights, np.zeros(len(y), int), 1).sums
    for changes in jackknife.changes(dropped, _SUMS_AT_ONCE // len(centre) ** 2):
        yield moments_of_totals(totals + changes, centre).respondents
