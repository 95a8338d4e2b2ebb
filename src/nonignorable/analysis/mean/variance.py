"""What a survey's design does to the uncertainty of every method.

Every method takes the weights as frequencies, scaled to the sample's effective size. The ML
estimate's error comes from the design's replicates. The other methods' errors are multiplied by the
design effect that remains: that error, over the one it would have if weights were frequencies.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from nonignorable.analysis.mean.standardised import Standardised
from nonignorable.arrays import Floats
from nonignorable.estimators.group import Group
from nonignorable.estimators.interval import t_quantile
from nonignorable.estimators.ppma.moments import ProxyMoments, SampleMoments
from nonignorable.estimators.survey.design import Design
from nonignorable.estimators.survey.replication import Replication
from nonignorable.estimators.survey.stratified import jackknife_of_frequencies

#: With many columns the jackknife has fewer replicates, so that it holds only this many sums.
_LEAST_REPLICATES, _SUMS = 1000, 40_000_000


class Replicates(NamedTuple):
    #: Of the model's rows.
    replication: Replication
    #: By replicate.
    slopes: Floats
    proxy: ProxyMoments
    #: The same, with the nonrespondents as they really are.
    with_others_fixed: ProxyMoments


class Estimator(Protocol):
    """A model's ML estimate, as a function of moments that can be replicated."""

    data: Standardised
    proxy: ProxyMoments
    in_population: bool

    def ml_estimate(self, proxy: ProxyMoments, phi: float) -> Floats: ...

    def replicated_slopes(self, replication: Replication) -> Floats | None: ...

    def on_outcome_scale(self, replicates: Replicates) -> Replicates: ...


def most_replicates(resamples: int, columns: int) -> int:
    return min(resamples, max(_SUMS // (columns + 3) ** 2, _LEAST_REPLICATES))


class DesignVariance:
    def __init__(
        self,
        estimator: Estimator,
        design: Design,
        replication: Callable[[], Replication],
        resamples: int,
        rng: np.random.Generator,
    ) -> None:
        """`design` is the respondents', and `replication` gives the replicates of all the rows."""
        self._estimator, self._replication, self._rng = estimator, replication, rng
        self._data = data = estimator.data
        self._most = most_replicates(resamples, data.z.shape[1])
        self.df = design.df
        #: Whether the weights are frequencies already, so that there is no design effect.
        self.is_simple = design.is_simple and not (np.ptp(data.weights) or data.has_gaps)

    def deviations(self, phi: float) -> Floats:
        """Give the terms, one for each replicate, whose squares add up to ML's variance."""
        replicates, changes = self._by_design
        replicated, estimate = self._estimates(replicates, phi)
        return replicates.replication.deviations(
            self._data.overall(replicated, changes), float(self._data.overall(estimate))
        )

    def se(self, phi: float) -> float:
        return float(np.linalg.norm(self.deviations(phi)))

    def se_by_frequency(self, phi: float) -> float:
        """Give the error of the mean of the model's rows, if their weights were frequencies."""
        return float(np.linalg.norm(self._deviations_by_frequency(phi)))

    def tails(self, phi: float) -> tuple[float, float]:
        """Give the ML estimate's skewness, and Satterthwaite's degrees of freedom for its error.

        Both show how far a few rows with large outcomes decide the estimate.
        """
        # To drop a row moves the estimate against that row's influence.
        influences = -self._deviations_by_frequency(phi)
        influences /= np.linalg.norm(influences)
        relative_variance = max((influences**4).sum() - 1 / len(influences), 1e-12)
        return float((influences**3).sum()), 2 / float(relative_variance)

    def factor(self, phi: float, own_se: float = np.inf) -> float:
        """Give what another method's error is multiplied by.

        If that method's `own_se` is less than the replicates show, the factor makes that up too.
        """
        if self.is_simple and own_se == np.inf:
            return 1.0
        return self.se(phi) / self._data.share_modelled / min(self.se_by_frequency(phi), own_se)

    def widening(self, level: float) -> float:
        """Give how much wider an interval is for the design's fewer degrees of freedom."""
        by_frequency = float(self._estimator.proxy.r) - 1
        return max(t_quantile(self.df, level) / t_quantile(by_frequency, level), 1.0)

    @cached_property
    def by_frequency(self) -> Replicates:
        if self.is_simple:
            return self._by_design[0]
        return self._refitted(jackknife_of_frequencies(self._data.weights, self._most, self._rng))

    @cached_property
    def _by_design(self) -> tuple[Replicates, Floats]:
        """The model's replicates, and their changes to the sums of the sample's `parts`."""
        data, replication = self._data, self._replication()
        own = replication.of_rows(data.rows) if data.has_gaps else replication
        return self._refitted(own, data.gap_influence), replication.changes_in_sums(data.parts)

    def _deviations_by_frequency(self, phi: float) -> Floats:
        return self.by_frequency.replication.deviations(*self._estimates(self.by_frequency, phi))

    @np.errstate(all="ignore")
    def _estimates(self, replicates: Replicates, phi: float) -> tuple[Floats, float]:
        estimate = self._estimator.ml_estimate
        return estimate(replicates.proxy, phi), float(estimate(self._estimator.proxy, phi))

    @np.errstate(all="ignore")
    def _refitted(
        self, replication: Replication, gap_influence: Floats | None = None
    ) -> Replicates:
        data, r = self._data, self._data.respondents
        seen, unseen = replication.of_rows(slice(r)), replication.of_rows(slice(r, None))
        columns = np.column_stack([data.z, np.nan_to_num(data.y)])
        batches = zip(
            seen.groups(columns[:r], data.weights[:r]),
            unseen.groups(columns[r:], data.weights[r:]),
            strict=True,
        )
        moved: Floats = np.zeros((len(replication.multipliers), data.z.shape[1]))
        if gap_influence is not None:
            moved = unseen.changes_in_sums(data.weights[r:, None] * gap_influence)
        given = self._estimator.replicated_slopes(replication)
        slopes, parts, done = [], [], 0
        for respondents, (size, mean, covariance) in batches:
            batch = slice(done, done := done + len(size))
            mean = mean[:, :-1] + moved[batch] / np.where(size > 0, size, 1)[:, None]
            fixed = SampleMoments(respondents, data.moments.nonrespondents)
            varied = SampleMoments(respondents, Group(size, mean, covariance[:, :-1, :-1]))
            slopes.append(fixed.least_squares() if given is None else given[batch])
            pair = (fixed if self._estimator.in_population else varied, fixed)
            parts.append([np.broadcast_arrays(*both.of_proxy(slopes[-1])) for both in pair])
        proxy, with_fixed = (ProxyMoments(*both) for both in np.concatenate(parts, axis=2))
        return self._estimator.on_outcome_scale(
            Replicates(replication, np.concatenate(slopes), proxy, with_fixed)
        )
