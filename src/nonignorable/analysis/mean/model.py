"""This module holds what the models of a mean and of a proportion share.

Both reduce the covariates to a proxy, which is the regression prediction of the outcome, and assume
that response depends on (1 − φ) × proxy + φ × outcome.

A method uses the same random stream at every φ, so its results move smoothly with φ and do not
depend on what else was asked for.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from nonignorable.analysis.mean.sample import Sample
from nonignorable.analysis.mean.variance import DesignVariance, Replicates
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.group import Group
from nonignorable.estimators.interval import Estimate, posterior_interval
from nonignorable.estimators.linear import combined
from nonignorable.estimators.mean.standardised import Standardised
from nonignorable.estimators.ppma.bayes import draw_posterior
from nonignorable.estimators.ppma.clusters import ClusterEffects
from nonignorable.estimators.ppma.moments import ProxyMoments
from nonignorable.estimators.streams import stream
from nonignorable.estimators.survey.replication import Replication
from nonignorable.estimators.variates import state_from

_WEAK_CORRELATION = 0.3
_PHI_GRID = np.linspace(0, 1, 21)
Bounds = tuple[float, float] | None


class Settings(NamedTuple):
    """Hold the confidence level, how much each method simulates, and the seed."""

    level: float
    resamples: int
    draws: int
    imputations: int
    knots: int | None
    seed: int


class Fitted(NamedTuple):
    """Hold one method's interval under one assumption, in the data's units."""

    interval: Estimate
    #: The fraction of missing information.
    fmi: float


class ProxyModel(ABC):
    """Fit the proxy pattern-mixture model to a sample.

    A subclass supplies what depends on whether the outcome is continuous or binary.
    """

    #: The proxy's slopes on the standardised covariates; and its moments, on the outcome's scale.
    slopes: Floats
    proxy: ProxyMoments
    #: What the user should know of how the proxy was fitted.
    notes: tuple[str, ...] = ()

    def __init__(
        self,
        sample: Sample,
        settings: Settings,
        replication: Callable[[], Replication],
        population: Group | None = None,
    ) -> None:
        """Standardise the sample.

        `replication` gives the replicates of its rows, when they are first needed.
        """
        self.sample = sample
        self.settings = settings
        self.in_population = population is not None
        arrays = sample.outcome, sample.covariates, sample.design.frequencies
        self.data = Standardised.of(*arrays, sample.is_binary, population, self._stream("gaps"))
        if not np.any(self.data.moments.least_squares()):
            raise InputError("The covariates are exactly uncorrelated with the outcome: no proxy.")
        self.variance = DesignVariance(
            self, sample.respondents_design, replication, settings.resamples, self._stream("ml")
        )

    @cached_property
    def x(self) -> Floats:
        """Return the proxy's value in each of the model's rows."""
        return combined(self.data.z, self.slopes)

    @property
    def is_weak(self) -> bool:
        """Say whether the proxy's correlation is low, or one that chance could give."""
        explained = float(self.data.moments.of_proxy(self.slopes).correlation) ** 2
        columns = len(self.slopes)
        df = float(self.proxy.r) - columns - 1
        by_chance = fdtrc(columns, df, explained / columns / ((1 - explained) / df))
        return bool(abs(self.proxy.correlation) < _WEAK_CORRELATION or by_chance > 0.01)

    def ml(self, phi: float) -> Fitted:
        estimate = float(self.data.overall(self.ml_estimate(self.proxy, phi)))
        interval = self._ml_interval(estimate, self.variance.se(phi), phi)
        undefined = self.in_population or not self.has_solution("ml", phi)
        return self._fitted(interval, np.nan if undefined else self.ml_missing_information(phi))

    @abstractmethod
    def bayes(self, phi: float | Floats) -> Fitted:
        """Estimate by posterior draws. `phi` is one number, or one for each draw."""

    def bayes_over_prior(self, a: float, b: float) -> Fitted:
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
        return [(getattr(self, method)(phi).interval, deviations)]

    @abstractmethod
    def misfit(self, method: str, phi: float, own: Estimate) -> bool:
        """Say whether the model behind a method's `own` estimate does not fit."""

    @abstractmethod
    def curves(self, x: Floats) -> Floats:
        """Draw the respondents' mean outcome at these values of the proxy."""

    @abstractmethod
    def imputations(self, method: str, phi: float, count: int, bounds: Bounds) -> Iterator[Floats]:
        """Draw the nonrespondents' outcomes, `count` times."""

    @abstractmethod
    def ml_estimate(self, proxy: ProxyMoments, phi: float) -> Floats:
        """Give the standardised mean of the model's rows, or of the population."""

    def replicated_slopes(self, replication: Replication) -> Floats | None:
        """Give the proxy's slopes in each replicate; None if they are those of least squares."""
        return None

    @abstractmethod
    def on_outcome_scale(self, replicates: Replicates) -> Replicates: ...

    @abstractmethod
    def _ml_interval(self, estimate: float, se: float, phi: float) -> Estimate: ...

    @abstractmethod
    def ml_missing_information(self, phi: float) -> float:
        """Give the fraction of missing information, with the weights as frequencies."""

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
            centre, stretch = (np.interp(phi, _PHI_GRID, own) for own in np.transpose(on_grid))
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
        completed[self.sample.missing] = imputed
        by_frequency = data.share_modelled * self.variance.se_by_frequency(phi)
        between = self.ml_missing_information(phi) * by_frequency**2
        lacking = self.variance.se(phi) ** 2 - design.mean(completed)[1] ** 2 - between
        return float(np.sqrt(np.fmax(lacking, 0))) / data.share_unseen

    def _fitted(self, interval: Estimate, fmi: float) -> Fitted:
        estimate, _, lower, upper = self.data.in_units(np.array(interval)).tolist()
        return Fitted(Estimate(estimate, self.data.scale * interval.se, lower, upper), float(fmi))

    def _stream(self, purpose: str) -> np.random.Generator:
        group = [] if self.sample.group is None else [self.sample.group]
        return stream(self.settings.seed, "mean", purpose, *group)
