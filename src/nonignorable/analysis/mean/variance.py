"""This module carries a survey's design into the standard error of every method.

Every method takes the weights as frequencies, scaled to the sample's effective size. The ML
estimate's error comes from the design's replicates. The other methods' errors are multiplied by the
design effect that remains: that error, over the one it would have if weights were frequencies.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.group import Group
from nonignorable.estimators.interval import t_quantile, tails_of
from nonignorable.estimators.mean.standardised import Standardised
from nonignorable.estimators.ppma.moments import ProxyMoments, SampleMoments, projected
from nonignorable.estimators.survey.design import Design
from nonignorable.estimators.survey.replication import Replication
from nonignorable.estimators.survey.stratified import jackknife_of_frequencies

#: With many columns the jackknife has fewer replicates, so that it holds only this many sums.
_LEAST_REPLICATES, _SUMS = 1000, 40_000_000


class Replicates(NamedTuple):
    """Hold the proxy's slopes and moments in each replicate of the sample."""

    #: The replicates of the model's rows.
    replication: Replication
    #: The proxy's slopes and moments in each replicate.
    slopes: Floats
    proxy: ProxyMoments
    #: The same moments, with only the respondents replicated.
    with_others_fixed: ProxyMoments


class Estimator(Protocol):
    """Describe a model's ML estimate as a function of moments that can be replicated."""

    data: Standardised
    proxy: ProxyMoments
    in_population: bool

    def ml_estimate(self, proxy: ProxyMoments, phi: float) -> Floats: ...

    def replicated_slopes(self, replication: Replication) -> Floats | None: ...

    def on_outcome_scale(self, replicates: Replicates) -> Replicates: ...

    def ml_missing_information(self, phi: float) -> float: ...


def most_replicates(resamples: int, columns: int) -> int:
    return min(resamples, max(_SUMS // (columns + 3) ** 2, _LEAST_REPLICATES))


class DesignVariance:
    """Compute ML's standard error under the design, and the design effect for other methods."""

    def __init__(
        self,
        estimator: Estimator,
        design: Design,
        replication: Callable[[], Replication],
        resamples: int,
        rng: np.random.Generator,
    ) -> None:
        """Keep the respondents' `design`, and the `replication` that gives all rows' replicates."""
        self._estimator, self._replication, self._rng = estimator, replication, rng
        self._data = data = estimator.data
        self._most = most_replicates(resamples, data.z.shape[1])
        self.df = design.df
        self._sampled_share = 0.0 if estimator.in_population else design.sampled_share
        #: Whether the weights are frequencies already, so that there is no design effect.
        self.is_simple = design.is_simple and not (np.ptp(data.weights) or data.has_gaps)

    def deviations(self, phi: float) -> Floats:
        """Give the terms, one for each replicate, whose squares add up to ML's variance."""
        return self._overall(*self._estimates(self._by_design[0], phi))

    def linearised(self, estimate: float, influence: Floats) -> Floats:
        """Give those terms for another mean of the model's rows, from each row's influence."""
        changes = self._by_design[0].replication.changes_in_sums(influence[:, None])[:, 0]
        return self._overall(estimate + changes, estimate)

    def se(self, phi: float) -> float:
        of_nonresponse = 0.0
        if self._sampled_share:
            information = self._estimator.ml_missing_information(phi)
            of_nonresponse = information * self.se_by_frequency(phi) ** 2
        return self.error(self.deviations(phi), of_nonresponse)

    def error(self, deviations: Floats, of_nonresponse: float) -> float:
        """Give a standard error, in which no sampling fraction shrinks nonresponse's variance."""
        restored = self._sampled_share * self._data.share_modelled**2 * of_nonresponse
        return float(np.sqrt(deviations @ deviations + restored))

    def se_by_frequency(self, phi: float) -> float:
        """Give the error of the mean of the model's rows, if their weights were frequencies."""
        return float(np.linalg.norm(self._deviations_by_frequency(phi)))

    def tails(self, phi: float) -> tuple[float, float]:
        """Give the ML estimate's skewness, and the degrees of freedom of its error."""
        # To drop a row moves the estimate against that row's influence.
        return tails_of(-self._deviations_by_frequency(phi))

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
        """Return the model's replicates, and their changes to the sums of the sample's `parts`."""
        data, replication = self._data, self._replication()
        own = replication.of_rows(data.rows) if data.has_gaps else replication
        return self._refitted(own, data.gap_influence), replication.changes_in_sums(data.parts)

    def _overall(self, replicated: Floats, estimate: float) -> Floats:
        replicates, changes = self._by_design
        return replicates.replication.deviations(
            self._data.overall(replicated, changes), float(self._data.overall(estimate))
        )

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
        seen = replication.of_rows(slice(r))
        unseen = replication.of_rows(slice(r, None))
        given = self._estimator.replicated_slopes(replication)
        others = data.moments.nonrespondents
        # The two groups' sums are large, so one is done with before the other begins.
        slopes, parts = [], []
        for batch, group in _in_batches(seen.groups(data.z[:r], data.y[:r], data.weights[:r])):
            moments = SampleMoments(group, others)
            slopes.append(moments.least_squares() if given is None else given[batch])
            # A view would keep the whole batch in memory.
            parts.append(np.stack(np.broadcast_arrays(*moments.of_proxy(slopes[-1]))))
        every_slope = np.concatenate(slopes)
        fixed = ProxyMoments(*np.concatenate(parts, axis=1))
        proxy = fixed
        if not self._estimator.in_population:
            groups = unseen.groups(data.z[r:], np.zeros(len(data.y) - r), data.weights[r:])
            size, mean, variance = np.hstack(
                [
                    (group.size, *projected(group, every_slope[batch])[:2])
                    for batch, group in _in_batches(groups)
                ]
            )
            if gap_influence is not None:
                moved = unseen.changes_in_sums(data.weights[r:, None] * gap_influence)
                mean += (moved * every_slope).sum(axis=1) / np.where(size > 0, size, 1)
            proxy = fixed._replace(m=size, mean_x_missing=mean, var_x_missing=variance)
        return self._estimator.on_outcome_scale(Replicates(replication, every_slope, proxy, fixed))


def _in_batches(groups: Iterable[Group]) -> Iterator[tuple[slice, Group]]:
    """Pair each batch of replicates with its place among them all."""
    done = 0
    for group in groups:
        yield slice(done, done := done + len(group.size)), group
