"""What the models of a mean and of a proportion share: the proxy, and the survey's design.

Weights are scaled to the sample's effective size, and every method takes them as frequencies. The
ML estimate's error is the design's jackknife. The other methods' errors are multiplied by the
design effect that remains: that error, over the one it would have if weights were frequencies.

A method uses the same random stream at every φ, so its results move smoothly with φ and do not
depend on what else was asked for.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import fdtrc

from nonignorable.analysis.mean.sample import Sample
from nonignorable.arrays import Floats, Mask
from nonignorable.errors import InputError
from nonignorable.estimators.group import Group
from nonignorable.estimators.interval import Estimate, posterior_interval, t_quantile
from nonignorable.estimators.linear import combined
from nonignorable.estimators.ppma.bayes import draw_posterior
from nonignorable.estimators.ppma.clusters import ClusterEffects
from nonignorable.estimators.ppma.moments import ProxyMoments, SampleMoments
from nonignorable.estimators.ppma.replicates import replicated_moments
from nonignorable.estimators.ppma.variates import state_from
from nonignorable.estimators.survey import Design, Jackknife
from nonignorable.streams import stream

#: With many columns the jackknife has fewer replicates, so that it holds only this many sums.
_LEAST_REPLICATES, _SUMS = 1000, 40_000_000
_WEAK_CORRELATION = 0.3
_PHI_GRID = np.linspace(0, 1, 21)


class Settings(NamedTuple):
    level: float
    resamples: int
    draws: int
    imputations: int
    knots: int | None
    seed: int


class Fitted(NamedTuple):
    interval: Estimate
    #: The fraction of missing information.
    fmi: float
    #: The respondents' mean minus the estimate.
    bias: float


class Replicates(NamedTuple):
    jackknife: Jackknife
    #: By row: the weight that it loses when dropped, and its covariates.
    at_stake: Floats
    z: Floats
    #: By replicate.
    slopes: Floats
    proxy: ProxyMoments
    #: The same, with the nonrespondents as they really are.
    with_others_fixed: ProxyMoments


class ProxyModel(ABC):
    #: Of the proxy on the standardised covariates; and its moments, on the outcome's scale.
    slopes: Floats
    proxy: ProxyMoments

    def __init__(self, sample: Sample, settings: Settings, population: Group | None = None) -> None:
        """`sample` has its respondents first. `population` has the covariates' moments there."""
        self.sample, self.settings, self.in_population = sample, settings, population is not None
        self.r = r = int((~sample.missing).sum())
        self.weights = sample.design.frequencies
        self.df = sample.respondents_design.df
        z, y = sample.covariates, sample.outcome
        seen = Group.weighted(np.column_stack([z[:r], y[:r]]), self.weights[:r])
        centres, scales = seen.mean, np.sqrt(np.diag(seen.covariance))
        self.centre = 0.0 if sample.is_binary else float(centres[-1])
        self.scale = 1.0 if sample.is_binary else float(scales[-1])
        self.z, self.y = (z - centres[:-1]) / scales[:-1], (y - self.centre) / self.scale
        self.moments = SampleMoments.of(self.z, self.y, self.weights)
        if population is not None:
            mean = (population.mean - centres[:-1]) / scales[:-1]
            covariance = population.covariance / np.outer(scales[:-1], scales[:-1])
            self.moments = self.moments._replace(
                nonrespondents=Group(population.size, mean, covariance)
            )
        if not np.any(self.moments.least_squares()):
            raise InputError("The covariates are exactly uncorrelated with the outcome: no proxy.")
        self._part_of: tuple[ProxyModel, Mask] | None = None

    def of_group(self, part: Sample, members: Mask) -> Self:
        """The model of `part`, whose only covariate is this model's proxy."""
        model = type(self)(part, self.settings)
        model._part_of = (self, members)
        return model

    @cached_property
    def x(self) -> Floats:
        return combined(self.z, self.slopes)

    @property
    def is_weak(self) -> bool:
        """A correlation that is low, or that so many covariates could reach by chance."""
        explained, columns = (
            float(self.moments.of_proxy(self.slopes).correlation) ** 2,
            len(self.slopes),
        )
        df = float(self.proxy.r) - columns - 1
        by_chance = fdtrc(columns, df, explained / columns / ((1 - explained) / df))
        return bool(abs(self.proxy.correlation) < _WEAK_CORRELATION or by_chance > 0.01)

    def ml(self, phi: float) -> Fitted:
        estimate = float(self._ml(self.proxy, phi))
        interval = self._ml_interval(estimate, self._ml_se(self._by_design, phi), phi)
        undefined = self.in_population or not self.has_solution(phi)
        fmi = np.nan if undefined else self._ml_missing_information(phi)
        return self._fitted(interval, fmi)

    @abstractmethod
    def bayes(self, phi: float | Floats) -> Fitted:
        """`phi` is one number, or one for each draw."""

    def bayes_over_prior(self, a: float, b: float) -> Fitted:
        """The data say nothing of φ, so its posterior is its Beta(a, b) prior."""
        return self.bayes(np.maximum(self._stream("phi").beta(a, b, self.settings.draws), 1e-8))

    def inadmissible(self, phi: float) -> float:
        """The share of posterior draws that imply a negative variance among nonrespondents."""
        if self.in_population or min(self.proxy.m, self.proxy.r - 1) < 2:
            return np.nan
        state = state_from(self._stream("bayes"))
        drawn = draw_posterior(self._admissible_from, phi, self.settings.draws, state)
        return float(drawn.inadmissible.mean())

    def has_solution(self, phi: float) -> bool:
        return True

    @abstractmethod
    def misfit(self, method: str, phi: float) -> str:
        """What is wrong with the model that `method` rests on; empty if nothing is."""

    @abstractmethod
    def curves(self, x: Floats) -> Floats:
        """Draws of the respondents' mean outcome at these values of the proxy."""

    def imputations(self, method: str, phi: float, count: int) -> Iterator[Floats]:
        """The nonrespondents' outcomes, `count` times."""
        design, r, rng = self.sample.design, self.r, self._stream("clusters")
        cluster = design.unit if design.is_clustered else design.stratum[design.unit]
        effects = ClusterEffects.of(
            *self._derivatives(), self.weights[:r], cluster[:r], cluster.max() + 1
        )
        others = (self.x[r:], self.weights[r:], cluster[r:])
        for imputed in self._impute(method, phi, count):
            yield self._as_outcome(effects.carried_by(imputed, *others, rng))

    def in_units(self, standardised: Floats) -> Floats:
        return self.centre + self.scale * standardised

    @abstractmethod
    def _ml(self, proxy: ProxyMoments, phi: float) -> Floats: ...

    @abstractmethod
    def _ml_interval(self, estimate: float, se: float, phi: float) -> Estimate: ...

    @abstractmethod
    def _ml_missing_information(self, phi: float) -> float:
        """With the weights as frequencies."""

    @abstractmethod
    def _slopes_in(self, jackknife: Jackknife, at_stake: Floats) -> Floats | None:
        """The proxy's slopes by replicate; None if they are those of least squares."""

    @abstractmethod
    def _on_outcome_scale(self, replicates: Replicates) -> Replicates: ...

    @abstractmethod
    def _draws(self, phi: float) -> Floats:
        """From the posterior of the estimand."""

    def _unbounded(self, draws: Floats) -> Floats:
        """On a scale on which they may be stretched."""
        return draws

    def _bounded(self, draws: Floats) -> Floats:
        return draws

    @abstractmethod
    def _derivatives(self) -> tuple[Floats, Floats]:
        """Of each respondent's log likelihood by its mean, in residual SDs: as the probit's."""

    @abstractmethod
    def _impute(self, method: str, phi: float, count: int) -> Iterator[Floats]: ...

    @abstractmethod
    def _as_outcome(self, imputed: Floats) -> Floats: ...

    @property
    def _admissible_from(self) -> ProxyMoments:
        return self.proxy

    @property
    def _is_simple(self) -> bool:
        """Whether weights are frequencies already, so that there is no design effect."""
        return self._part_of is None and self.sample.design.is_simple

    @cached_property
    def _by_design(self) -> Replicates:
        if self._part_of is None:
            return self._refitted(self.sample.design, self.weights)
        whole, members = self._part_of
        jackknife, _, z, slopes, *_ = whole._by_design
        slopes = slopes * np.sign(self.slopes)
        return self._replicates(jackknife.of_rows(members), self.weights, z[members], slopes)

    @cached_property
    def _by_frequency(self) -> Replicates:
        """A row of weight w stands for w rows, which move a total √w times as far as one."""
        if self._is_simple:
            return self._by_design
        return self._refitted(Design.of(self.weights), np.sqrt(self.weights))

    def _refitted(self, design: Design, at_stake: Floats) -> Replicates:
        most = max(_SUMS // (len(self.slopes) + 3) ** 2, _LEAST_REPLICATES)
        jackknife = design.jackknife(min(most, self.settings.resamples), self._stream("ml"))
        return self._replicates(jackknife, at_stake, self.z, self._slopes_in(jackknife, at_stake))

    def _replicates(
        self, jackknife: Jackknife, at_stake: Floats, z: Floats, slopes: Floats | None
    ) -> Replicates:
        others = self.moments.nonrespondents
        if z is not self.z:
            others = Group.weighted(z[self.r :], self.weights[self.r :])
        fitted, parts, done = [], [], 0
        for moments in replicated_moments(z, self.y, self.weights, at_stake, jackknife):
            end = done + len(moments.respondents.size)
            fitted.append(moments.least_squares() if slopes is None else slopes[done:end])
            fixed, done = moments._replace(nonrespondents=others), end
            pair = (fixed if self.in_population else moments, fixed)
            parts.append([np.broadcast_arrays(*both.of_proxy(fitted[-1])) for both in pair])
        proxy, with_fixed = (ProxyMoments(*both) for both in np.concatenate(parts, axis=2))
        with np.errstate(all="ignore"):
            return self._on_outcome_scale(
                Replicates(jackknife, at_stake, z, np.concatenate(fitted), proxy, with_fixed)
            )

    def _ml_se(self, replicates: Replicates, phi: float) -> float:
        with np.errstate(all="ignore"):
            replicated = self._ml(replicates.proxy, phi)
        return np.sqrt(replicates.jackknife.variance(replicated, float(self._ml(self.proxy, phi))))

    def _design_factor(self, phi: float) -> float:
        if self._is_simple:
            return 1.0
        return self._ml_se(self._by_design, phi) / self._ml_se(self._by_frequency, phi)

    @property
    def _widening(self) -> float:
        """Of an interval, when the design has fewer degrees of freedom than the frequencies."""
        level, by_frequency = self.settings.level, float(self.proxy.r) - 1
        return max(t_quantile(self.df, level) / t_quantile(by_frequency, level), 1.0)

    def _posterior_interval(self, draws: Floats, phi: float | Floats) -> Estimate:
        """Each draw is stretched by the design effect, about the median at its own φ."""
        draws, level = self._unbounded(draws), self.settings.level
        if self._is_simple:
            return posterior_interval(self._bounded(draws), level)
        centre: Floats | float
        if isinstance(phi, np.ndarray):
            grid = _PHI_GRID.tolist()
            medians = [np.median(self._unbounded(self._draws(point))) for point in grid]
            centre = np.interp(phi, grid, medians)
            spread = np.interp(phi, grid, list(map(self._design_factor, grid))) * (draws - centre)
        else:
            centre = float(np.median(draws))
            spread = self._design_factor(phi) * (draws - centre)
        wide = posterior_interval(self._bounded(centre + self._widening * spread), level)
        return wide._replace(se=float(self._bounded(centre + spread).std(ddof=1)))

    def _fitted(self, interval: Estimate, fmi: float) -> Fitted:
        estimate, _, lower, upper = self.in_units(np.array(interval)).tolist()
        bias = self.scale * (self.moments.respondents.mean[-1] - interval.estimate)
        in_units = Estimate(estimate, float(self.scale * interval.se), lower, upper)
        return Fitted(in_units, float(fmi), float(bias))

    def _stream(self, purpose: str) -> np.random.Generator:
        group = [] if self.sample.group is None else [self.sample.group]
        return stream(self.settings.seed, "mean", purpose, *group)
