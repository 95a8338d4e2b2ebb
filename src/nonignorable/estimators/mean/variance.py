"""This module carries a survey's design into the standard error of every method.

Every method takes the weights as frequencies, scaled to the sample's effective size. The ML
estimate's error comes from the design's replicates. The other methods' errors are multiplied by the
design effect that remains: that error, over the one it would have if weights were frequencies.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.interval import t_quantile, tails_of
from nonignorable.estimators.mean.proxy import ProxyRegression, Replicates
from nonignorable.estimators.survey.design import SurveyDesign
from nonignorable.estimators.survey.replication import Replication
from nonignorable.estimators.survey.stratified import jackknife_of_frequencies

#: With many columns the jackknife has fewer replicates, so that it holds only this many sums.
_LEAST_REPLICATES, _SUMS = 1000, 40_000_000


def most_replicates(resamples: int, columns: int) -> int:
    return min(resamples, max(_SUMS // (columns + 3) ** 2, _LEAST_REPLICATES))


class DesignVariance:
    """Compute ML's standard error under the design, and the design effect for other methods."""

    def __init__(
        self,
        regression: ProxyRegression,
        design: SurveyDesign,
        replication: Callable[[], Replication],
        resamples: int,
        rng: np.random.Generator,
    ) -> None:
        """Keep the respondents' `design`, and the `replication` that gives all rows' replicates."""
        self._regression, self._replication, self._rng = regression, replication, rng
        self._data = data = regression.data
        self._most = most_replicates(resamples, data.z.shape[1])
        self.df = design.df
        self._sampled_share = 0.0 if data.in_population else design.sampled_share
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
            information = self.missing_information(phi)
            of_nonresponse = information * self.se_by_frequency(phi) ** 2
        return self.error(self.deviations(phi), of_nonresponse)

    def error(self, deviations: Floats, of_nonresponse: float) -> float:
        """Give a standard error, in which no sampling fraction shrinks nonresponse's variance."""
        restored = self._sampled_share * self._data.share_modelled**2 * of_nonresponse
        return float(np.sqrt(deviations @ deviations + restored))

    def se_by_frequency(self, phi: float) -> float:
        """Give the error of the mean of the model's rows, if their weights were frequencies."""
        return float(np.linalg.norm(self._deviations_by_frequency(phi)))

    def missing_information(self, phi: float) -> float:
        """Give ML's fraction of missing information, with the weights as frequencies."""
        se = self.se_by_frequency(phi)
        return self._regression.missing_information(self.by_frequency, se, phi)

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
        by_frequency = float(self._regression.moments.r) - 1
        return max(t_quantile(self.df, level) / t_quantile(by_frequency, level), 1.0)

    @cached_property
    def by_frequency(self) -> Replicates:
        if self.is_simple:
            return self._by_design[0]
        return self._regression.replicated(
            jackknife_of_frequencies(self._data.weights, self._most, self._rng)
        )

    @cached_property
    def _by_design(self) -> tuple[Replicates, Floats]:
        """Return the model's replicates, and their changes to the sums of the sample's `parts`."""
        data, replication = self._data, self._replication()
        own = replication.of_rows(data.rows) if data.has_gaps else replication
        return self._regression.replicated(own, data.gap_influence), replication.changes_in_sums(
            data.parts
        )

    def _overall(self, replicated: Floats, estimate: float) -> Floats:
        replicates, changes = self._by_design
        return replicates.replication.deviations(
            self._data.overall(replicated, changes), float(self._data.overall(estimate))
        )

    def _deviations_by_frequency(self, phi: float) -> Floats:
        return self.by_frequency.replication.deviations(*self._estimates(self.by_frequency, phi))

    @np.errstate(all="ignore")
    def _estimates(self, replicates: Replicates, phi: float) -> tuple[Floats, float]:
        estimate = self._regression.estimate
        return estimate(replicates.proxy, phi), float(estimate(self._regression.moments, phi))
