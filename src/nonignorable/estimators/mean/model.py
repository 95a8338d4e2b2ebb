"""What the models of a mean and of a proportion share, and their variance under a design.

Every method takes the weights as frequencies, scaled to the sample's effective size. The ML
estimate's error comes from the design's replicates. The other methods' errors are multiplied by the
design effect that remains: that error, over the one it would have if weights were frequencies.

A method uses the same random stream at every φ, so its results move smoothly with φ and do not
depend on what else was asked for.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.group import Group
from nonignorable.estimators.interval import Estimate, posterior_interval, t_quantile, tails_of
from nonignorable.estimators.mean.proxy import (
    LinearProxy,
    ProbitProxy,
    ProxyRegression,
    Replicates,
    Standardised,
)
from nonignorable.estimators.ppma.completion import ClusterEffects
from nonignorable.estimators.ppma.moments import ProxyMoments
from nonignorable.estimators.ppma.normal import draw_posterior
from nonignorable.estimators.streams import stream
from nonignorable.estimators.survey import Replication, SurveyDesign, jackknife_of_frequencies
from nonignorable.estimators.variates import state_from

#: With many columns the jackknife has fewer replicates, so that it holds only this many sums.
_LEAST_REPLICATES, _SUMS = 1000, 40_000_000
_PHI_GRID = np.linspace(0, 1, 21)
Bounds = tuple[float, float] | None


def most_replicates(resamples: int, columns: int) -> int:
    return min(resamples, max(_SUMS // (columns + 3) ** 2, _LEAST_REPLICATES))


class DesignVariance:
    """ML's standard error under the design, and the design effect for other methods."""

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
        modelled = replication.of_rows(data.rows) if data.has_gaps else replication
        return self._regression.replicated(
            modelled, data.gap_influence
        ), replication.changes_in_sums(data.parts)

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


class MeanSettings(NamedTuple):
    """The confidence level, how much each method simulates, and the seed."""

    level: float
    resamples: int
    draws: int
    imputations: int
    knots: int | None
    seed: int


class MeanFit(NamedTuple):
    """One method's interval under one assumption, in the data's units."""

    interval: Estimate
    #: The fraction of missing information.
    fmi: float


class Observations(NamedTuple):
    """A sample with its respondents first. The outcome and covariates are NaN where missing."""

    outcome: Floats
    covariates: Floats
    design: SurveyDesign
    #: The names that give this sample random streams of its own.
    names: tuple[str, ...]


class ProxyModel(ABC):
    """The proxy pattern-mixture model of a sample, and the methods that estimate its mean.

    It is built in steps, each of which uses only those before: the standardised data, the proxy's
    regression, and the design's variance.
    """

    regression_type: type[LinearProxy] | type[ProbitProxy]

    def __init__(
        self,
        sample: Observations,
        settings: MeanSettings,
        replication: Callable[[], Replication],
        population: Group | None = None,
    ) -> None:
        """`replication` gives the replicates of the sample's rows, when they are first needed."""
        self.sample, self.settings, self.in_population = sample, settings, population is not None
        arrays = sample.outcome, sample.covariates, sample.design.frequencies
        is_binary = self.regression_type is ProbitProxy
        self.data = Standardised.of(*arrays, is_binary, population, self._stream("gaps"))
        if not np.any(self.data.moments.least_squares()):
            raise InputError("The covariates are exactly uncorrelated with the outcome: no proxy.")
        self.regression = regression = self.regression_type(self.data)
        self.proxy, self.slopes, self.x = regression.moments, regression.slopes, regression.x
        design, rng = sample.design.domain(~np.isnan(sample.outcome)), self._stream("ml")
        self.variance = DesignVariance(regression, design, replication, settings.resamples, rng)
        #: Each method, as a function of φ. Rows are judged against others, so the last are kept.
        self.methods = {name: lru_cache(8)(method) for name, method in self._methods().items()}

    def _methods(self) -> dict[str, Callable[[float], MeanFit]]:
        return {"ml": self.ml, "bayes": self.bayes}

    def ml(self, phi: float) -> MeanFit:
        estimate = float(self.data.overall(self.regression.estimate(self.proxy, phi)))
        interval = self._ml_interval(estimate, self.variance.se(phi), phi)
        undefined = self.in_population or not self.has_solution("ml", phi)
        return self._fitted(
            interval, np.nan if undefined else self.variance.missing_information(phi)
        )

    @abstractmethod
    def bayes(self, phi: float | Floats) -> MeanFit:
        """Estimate by posterior draws. `phi` is one number, or one for each draw."""

    def bayes_over_prior(self, a: float, b: float) -> MeanFit:
        """Estimate by posterior draws, with a Beta(a, b) prior on φ.

        The data say nothing of φ, so that is its posterior too.
        """
        return self.bayes(np.maximum(self._stream("phi").beta(a, b, self.settings.draws), 1e-8))

    def inadmissible(self, phi: float) -> float:
        """Give the share of posterior draws that imply a negative variance among nonrespondents."""
        if self.in_population or min(self.proxy.m, self.proxy.r - 1) < 2:
            return np.nan
        state = state_from(self._stream("bayes"))
        drawn = draw_posterior(self._admissible_from, phi, self.settings.draws, state)
        return float(drawn.inadmissible.mean())

    def has_solution(self, method: str, phi: float) -> bool:
        return True

    def parts(self, method: str, phi: float) -> list[tuple[Estimate, Floats]]:
        """Give the estimates whose intervals a method's interval holds, with their deviations.

        Those of Bayes and the spline are taken to be ML's.
        """
        deviations = self.data.scale * self.variance.deviations(phi)
        return [(self.methods[method](phi).interval, deviations)]

    @abstractmethod
    def curves(self, x: Floats) -> Floats:
        """Draw the respondents' mean outcome at these values of the proxy."""

    @abstractmethod
    def imputations(self, method: str, phi: float, count: int, bounds: Bounds) -> Iterator[Floats]:
        """Draw the nonrespondents' outcomes, `count` times."""

    @abstractmethod
    def _ml_interval(self, estimate: float, se: float, phi: float) -> Estimate: ...

    @abstractmethod
    def _draws(self, phi: float) -> Floats:
        """Draw the estimand from its posterior, on the scale on which it is stretched."""

    @abstractmethod
    def _stretch(self, draws: Floats, phi: float) -> float:
        """Give the factor by which the spread of those draws must grow."""

    @property
    def _admissible_from(self) -> ProxyMoments:
        return self.proxy

    def _stretched(
        self, draws: Floats, phi: float | Floats, back: Callable[[Floats], Floats]
    ) -> Estimate:
        """Summarise draws, each stretched about the median at its own φ and then turned `back`."""
        centre: Floats | float
        stretch: Floats | float
        if isinstance(phi, np.ndarray):
            on_grid = [self._centre_and_stretch(self._draws(p), p) for p in _PHI_GRID.tolist()]
            centre, stretch = (
                np.interp(phi, _PHI_GRID, values) for values in np.transpose(on_grid)
            )
        else:
            centre, stretch = self._centre_and_stretch(draws, phi)
        spread = stretch * (draws - centre)
        level = self.settings.level
        wide = posterior_interval(back(centre + self.variance.widening(level) * spread), level)
        return wide._replace(se=float(back(centre + spread).std(ddof=1)))

    def _centre_and_stretch(self, draws: Floats, phi: float) -> tuple[float, float]:
        return float(np.median(draws)), self._stretch(draws, phi)

    def _errors(self, score: Floats, curvature: Floats) -> Iterator[Floats]:
        """Draw standardised errors for the nonrespondents, which share their clusters' effects.

        The arguments are each respondent's two derivatives of the log likelihood by its mean.
        """
        r, rng = self.data.respondents, self._stream("clusters")
        cluster = self.sample.design.neighbourhoods[self.data.rows]
        weights = self.data.weights[:r]
        effects = ClusterEffects.of(score, curvature, weights, cluster[:r], cluster.max() + 1)
        while True:
            yield effects.standard_errors(cluster[r:], rng)

    def _unseen_uncertainty(self, imputed: Floats, phi: float) -> float:
        """Give the SD of the nonrespondents' mean that copies like this one would fail to show.

        Imputations know nothing of the clusters behind replicate weights, or of filled gaps. What
        they then lack is ML's variance, less that within a copy and that between copies.
        """
        data, design = self.data, self.sample.design
        if design.is_known and not data.has_gaps:
            return 0.0
        completed = (self.sample.outcome - data.centre) / data.scale
        completed[np.isnan(completed)] = imputed
        by_frequency = data.share_modelled * self.variance.se_by_frequency(phi)
        between = self.variance.missing_information(phi) * by_frequency**2
        lacking = self.variance.se(phi) ** 2 - design.mean(completed)[1] ** 2 - between
        return float(np.sqrt(np.fmax(lacking, 0))) / data.share_unseen

    def _fitted(self, interval: Estimate, fmi: float) -> MeanFit:
        estimate, _, lower, upper = self.data.in_units(np.array(interval)).tolist()
        return MeanFit(Estimate(estimate, self.data.scale * interval.se, lower, upper), float(fmi))

    def _stream(self, purpose: str) -> np.random.Generator:
        return stream(self.settings.seed, "mean", purpose, *self.sample.names)
