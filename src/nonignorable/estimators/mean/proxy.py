"""The regression that makes the proxy, and the ML estimate that follows from its moments."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtrc

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.group import Group
from nonignorable.estimators.linear import combined
from nonignorable.estimators.mean.standardised import Standardised
from nonignorable.estimators.ppma import ml, probit, proportion
from nonignorable.estimators.ppma.moments import ProxyMoments, SampleMoments, projected
from nonignorable.estimators.shape import is_skewed
from nonignorable.estimators.survey.replication import Replication, Reweighting

_WEAK_CORRELATION, _SKEWED = 0.3, 0.5


class Replicates(NamedTuple):
    """Hold the proxy's slopes and moments in each replicate of the sample."""

    #: The replicates of the model's rows.
    replication: Replication
    #: The proxy's slopes and moments in each replicate.
    slopes: Floats
    proxy: ProxyMoments
    #: The same moments, with only the respondents replicated.
    with_others_fixed: ProxyMoments


class ProxyRegression(ABC):
    """The respondents' regression of the outcome on the covariates."""

    data: Standardised
    #: The slopes on the standardised covariates; and the proxy's moments, on the outcome's scale.
    slopes: Floats
    moments: ProxyMoments

    @cached_property
    def x(self) -> Floats:
        """Return the proxy's value in each of the model's rows."""
        return combined(self.data.z, self.slopes)

    @property
    def is_weak(self) -> bool:
        """Say whether the proxy's correlation is low, or one that chance could give."""
        explained = float(self.data.moments.of_proxy(self.slopes).correlation) ** 2
        columns = len(self.slopes)
        df = float(self.moments.r) - columns - 1
        by_chance = fdtrc(columns, df, explained / columns / ((1 - explained) / df))
        return bool(abs(self.moments.correlation) < _WEAK_CORRELATION or by_chance > 0.01)

    @abstractmethod
    def estimate(self, proxy: ProxyMoments, phi: float) -> Floats:
        """Give ML's standardised mean of the model's rows, or of the population."""

    @abstractmethod
    def missing_information(self, replicates: Replicates, se: float, phi: float) -> float:
        """Give ML's fraction of missing information, from replicates and an error by frequency."""

    @np.errstate(all="ignore")
    def replicated(
        self, replication: Replication, gap_influence: Floats | None = None
    ) -> Replicates:
        """Fit the proxy again in each replicate."""
        data, r = self.data, self.data.respondents
        seen = replication.of_rows(slice(r))
        unseen = replication.of_rows(slice(r, None))
        given = self._replicated_slopes(replication)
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
        if not data.in_population:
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
        return self._on_outcome_scale(Replicates(replication, every_slope, proxy, fixed))

    def _replicated_slopes(self, replication: Replication) -> Floats | None:
        """Give the slopes in each replicate; None if they are those of least squares."""
        return None

    @abstractmethod
    def _on_outcome_scale(self, replicates: Replicates) -> Replicates: ...


class LinearProxy(ProxyRegression):
    """Least squares, scaled so that the proxy has the respondents' SD of the outcome."""

    def __init__(self, data: Standardised) -> None:
        self.data = data
        self.slopes = data.moments.scale_to_outcome(data.moments.least_squares())
        self.moments = data.moments.of_proxy(self.slopes)

    def estimate(self, proxy: ProxyMoments, phi: float) -> Floats:
        return (ml.ml_second_mean if self.data.in_population else ml.ml_mean)(proxy, phi)

    def missing_information(self, replicates: Replicates, se: float, phi: float) -> float:
        centre = float(ml.ml_second_mean(self.moments, phi))
        with np.errstate(all="ignore"):
            predicted = ml.ml_second_mean(replicates.with_others_fixed, phi)
        between = (replicates.replication.deviations(predicted, centre) ** 2).sum()
        return self.share_of_variance(between, ml.unexplained_variance(self.moments, phi), se)

    def share_of_variance(self, between: float, unexplained: ArrayLike, se: float) -> float:
        """Give that fraction from the variances of the nonrespondents' mean, and of each about it.

        As a difference of two variances, it would be all noise when little is missing.
        """
        r, m = float(self.moments.r), float(self.moments.m)
        return min(float((m / (r + m)) ** 2 * (between + np.divide(unexplained, m)) / se**2), 1.0)

    def _on_outcome_scale(self, replicates: Replicates) -> Replicates:
        factor = np.sqrt(replicates.proxy.var_y / replicates.proxy.var_x)
        return replicates._replace(
            proxy=replicates.proxy.with_proxy_times(factor),
            with_others_fixed=replicates.with_others_fixed.with_proxy_times(factor),
        )


class ProbitProxy(ProxyRegression):
    """A probit regression's linear predictor, with a weak prior if the likelihood has no maximum.

    A jackknife replicate takes one Newton step from the whole sample's probit and biserial
    correlation. Replicate weights move further, so both are refitted there.
    """

    def __init__(self, data: Standardised) -> None:
        """Raise `SeparationError` if the covariates predict every respondent's outcome."""
        self.data, r = data, data.respondents
        z, y, weights = self.seen = (data.z[:r], data.y[:r], data.weights[:r])
        self.prior: Floats | float = 0.0
        #: The direction in which the slopes would grow for ever without that prior.
        self.separation: Floats | None = None
        try:
            self.probit = probit.fit_probit(z, y, weights)
        except probit.SeparationError as error:
            x = z @ error.slopes
            if x[y == 1].min() > x[y == 0].max():
                raise
            self.prior, self.separation = probit.weak_prior(z), error.direction
            self.probit = probit.fit_probit(z, y, weights, None, self.prior)
        self.slopes = self.probit.coefficients[1:]
        moments = data.moments.of_proxy(self.slopes)
        self.standardised = (self.x[:r] - moments.mean_x) / np.sqrt(moments.var_x)
        self._biserial = proportion.biserial(self.standardised, y, weights)
        self.moments = self._latent(moments, self._biserial.correlation)

    @property
    def is_skewed(self) -> bool:
        return is_skewed(self.standardised, self.seen[2], _SKEWED)

    def estimate(self, proxy: ProxyMoments, phi: float) -> Floats:
        found = proportion.two_step(proxy, phi)
        return found.unseen if self.data.in_population else found.overall

    def missing_information(self, replicates: Replicates, se: float, phi: float) -> float:
        estimate = self.estimate(self.moments, phi)
        if_complete = estimate * (1 - estimate) / (self.data.weights.sum() - 1)
        return max(float(1 - if_complete / se**2), 0.0)

    def unbiased(self, moments: ProxyMoments) -> ProxyMoments:
        """Give the nonrespondents' variance the divisor m − 1, as R's ppmm does."""
        m = len(self.data.y) - self.data.respondents
        return moments._replace(var_x_missing=moments.var_x_missing * (m / (m - 1) if m > 1 else 1))

    def _replicated_slopes(self, replication: Replication) -> Floats:
        """Return the probit's slopes in each replicate."""
        z, y, weights = self.seen
        seen = replication.of_rows(slice(len(y)))
        slopes = self.slopes + seen.changes_in_sums(weights[:, None] * self.probit.influence)
        for k, own in _refittable(seen, weights):
            # Where a replicate separates the outcome, the one step stands.
            with contextlib.suppress(probit.SeparationError, np.linalg.LinAlgError):
                start = np.append(self.probit.coefficients[0], slopes[k])
                slopes[k] = probit.fit_probit(z, y, own, start, self.prior).coefficients[1:]
        return slopes

    def _on_outcome_scale(self, replicates: Replicates) -> Replicates:
        """Turn each replicate's moments into those of the proxy and the latent outcome."""
        (replication, slopes, proxy, _), (z, y, weights) = replicates, self.seen
        correlation, by_weight, by_proxy, by_mean = self._biserial
        seen = replication.of_rows(slice(len(y)))
        moved = slopes @ (by_proxy @ z) - by_proxy.sum() * proxy.mean_x
        replicated = (
            correlation
            + seen.changes_in_sums((weights * by_weight)[:, None])[:, 0]
            + (moved / np.sqrt(proxy.var_x) - by_proxy @ self.standardised)
            + by_mean * (self._latent(proxy, 0.0).mean_y - self.moments.mean_y)
        )
        for k, own in _refittable(seen, weights):
            if 0 < proxy.mean_y[k] < 1 and proxy.var_x[k] > 0:
                t = (z @ slopes[k] - proxy.mean_x[k]) / np.sqrt(proxy.var_x[k])
                replicated[k] = proportion.biserial(t, y, own, correlation).correlation
        return replicates._replace(proxy=self._latent(proxy, replicated))

    def _latent(self, moments: ProxyMoments, correlation: Floats | float) -> ProxyMoments:
        return proportion.latent_moments(self.unbiased(moments), correlation)


def _refittable(replication: Replication, weights: Floats) -> Iterator[tuple[int, Floats]]:
    """Give the number and the weights of each supplied replicate that has no negative weight."""
    if isinstance(replication, Reweighting):
        for k, factors in enumerate(replication.factors):
            if factors.min() >= 0 and factors.any():
                yield k, weights * factors


def _in_batches(groups: Iterable[Group]) -> Iterator[tuple[slice, Group]]:
    """Pair each batch of replicates with its place among them all."""
    done = 0
    for group in groups:
        yield slice(done, done := done + len(group.size)), group
