"""A standardised sample, the regression that makes its proxy, and the ML estimate.

To standardise a sample is also to turn weights into frequencies, and fill in missing covariates.
"""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtrc

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.group import Group
from nonignorable.estimators.linear import combined
from nonignorable.estimators.ppma import normal, proportion
from nonignorable.estimators.ppma.moments import ProxyMoments, SampleMoments, projected
from nonignorable.estimators.shape import is_skewed
from nonignorable.estimators.survey import Replication, Reweighting

_WEAK_CORRELATION, _SKEWED = 0.3, 0.5


class Standardised(NamedTuple):
    """The respondents who have every covariate, and then the nonrespondents.

    The other respondents are set aside: their outcomes count in the estimate, and not in the model.
    """

    #: These rows' places in the sample.
    rows: Integers
    z: Floats
    y: Floats
    weights: Floats
    respondents: int
    centre: float
    scale: float
    moments: SampleMoments
    #: For every row of the sample: its weight in the model, its weight if it is set aside, and
    #: that weight times its outcome.
    parts: Floats
    #: What to add to the nonrespondents' covariates in a replicate, if any gaps were filled.
    gap_influence: Floats | None
    #: Whether the second group is a population, and not the nonrespondents.
    in_population: bool

    @classmethod
    def of(
        cls,
        outcome: Floats,
        covariates: Floats,
        frequencies: Floats,
        is_binary: bool,
        population: Group | None,
        rng: np.random.Generator,
    ) -> Self:
        """Standardise a sample that has its respondents first.

        For a non-probability sample, `population` has the covariates' moments in the population.
        """
        missing, has_gap = np.isnan(outcome), np.isnan(covariates @ np.ones(covariates.shape[1]))
        aside = has_gap & ~missing
        rows = np.flatnonzero(~aside)
        z, weights = covariates[rows], frequencies[rows]
        r = int((~missing[rows]).sum())
        seen = Group.in_blocks([z[:r], outcome[rows[:r]]], weights[:r])
        centres = seen.mean
        scales = np.sqrt(np.diag(seen.covariance))
        centre, scale = (0.0, 1.0) if is_binary else (float(centres[-1]), float(scales[-1]))
        z -= centres[:-1]
        z /= scales[:-1]
        y = (outcome - centre) / scale
        units = np.outer(scales[:-1], scales[:-1])
        origin = np.append(centres[:-1], centre)
        unit = np.append(scales[:-1], scale)
        seen = Group(seen.size, (seen.mean - origin) / unit, seen.covariance / np.outer(unit, unit))
        influence = None
        if has_gap[missing].any():
            of_z = Group(seen.size, seen.mean[:-1], seen.covariance[:-1, :-1])
            z[r:], influence = fill_gaps(z[r:], weights[r:], of_z, rng)
        if population is None:
            others = Group.in_blocks([z[r:]], weights[r:])
        else:
            mean = (population.mean - centres[:-1]) / scales[:-1]
            others = Group(population.size, mean, population.covariance / units)
        moments = SampleMoments(seen, others)
        parts = frequencies[:, None] * np.column_stack([~aside, aside, np.where(aside, y, 0)])
        # A population's mean is wholly the model's.
        parts[:, 1:] *= population is None
        return cls(
            rows,
            z,
            y[rows],
            weights,
            r,
            centre,
            scale,
            moments,
            parts,
            influence,
            population is not None,
        )

    @property
    def has_gaps(self) -> bool:
        return self.gap_influence is not None or len(self.rows) < len(self.parts)

    @property
    def share_modelled(self) -> float:
        return float(self.weights.sum() / self.parts[:, :2].sum())

    @property
    def share_unseen(self) -> float:
        return float(self.weights[self.respondents :].sum() / self.parts[:, :2].sum())

    def draw_slopes(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw the proxy's slopes from their posterior, each on the outcome's scale."""
        return self.moments.scale_to_outcome(self.moments.draw_slopes(count, rng))

    def overall(self, modelled: Floats | float, changes: Floats | float = 0.0) -> Floats:
        """Give the mean of all rows from that of the model's, after `changes` to `parts`' sums."""
        weight, weight_aside, total_aside = (self.parts.sum(axis=0) + changes).T
        return modelled + (total_aside - weight_aside * modelled) / (weight + weight_aside)

    def in_units(self, standardised: Floats) -> Floats:
        return self.centre + self.scale * standardised


def fill_gaps(
    z: Floats, weights: Floats, respondents: Group, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Give the covariates without NaNs, and what to add to them in a replicate's sums.

    A gap takes its regression on the row's other columns, about the means of the nonrespondents who
    have no gap, and the residual of one of those. The respondents help only with the slopes. The
    residuals are centred, so that they add spread and leave the means as they are.

    The second array moves the filled rows' influence on the means to the rows that they rest on.
    """
    absent = np.isnan(z)
    whole = ~absent.any(axis=1)
    complete = Group.weighted(z[whole], weights[whole])
    pooled = complete.size * complete.covariance + respondents.size * respondents.covariance
    centred = z[whole] - complete.mean
    chances = weights[whole] / complete.size
    filled = z.copy()
    influence = np.zeros(z.shape)
    lent = np.zeros(pooled.shape)
    patterns, pattern_of = np.unique(absent[~whole], axis=0, return_inverse=True)
    donors = centred[rng.choice(len(centred), len(pattern_of), p=chances)]
    for k, gone in enumerate(patterns):
        rows = np.flatnonzero(~whole)[pattern_of == k]
        # This turns centred rows into their residuals, which are 0 in the columns that were seen.
        to_residuals = np.diag(gone.astype(float))
        slopes = np.linalg.solve(pooled[np.ix_(~gone, ~gone)], pooled[np.ix_(~gone, gone)])
        to_residuals[np.ix_(~gone, gone)] = -slopes
        known = np.where(gone, 0, z[rows] - complete.mean)
        influence[rows] = -donors[pattern_of == k] @ to_residuals
        filled[rows] = complete.mean + known - known @ to_residuals
        lent += weights[rows].sum() / complete.size * to_residuals
    influence[~whole] -= np.average(influence[~whole], axis=0, weights=weights[~whole])
    filled -= influence
    influence[whole] = centred @ lent
    return filled, influence


class Replicates(NamedTuple):
    """The proxy's slopes and moments in each replicate of the sample."""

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
        return (normal.ml_second_mean if self.data.in_population else normal.ml_mean)(proxy, phi)

    def missing_information(self, replicates: Replicates, se: float, phi: float) -> float:
        centre = float(normal.ml_second_mean(self.moments, phi))
        with np.errstate(all="ignore"):
            predicted = normal.ml_second_mean(replicates.with_others_fixed, phi)
        between = (replicates.replication.deviations(predicted, centre) ** 2).sum()
        return self.share_of_variance(between, normal.unexplained_variance(self.moments, phi), se)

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
            self.probit = proportion.fit_probit(z, y, weights)
        except proportion.SeparationError as error:
            x = z @ error.slopes
            if x[y == 1].min() > x[y == 0].max():
                raise
            self.prior, self.separation = proportion.weak_prior(z), error.direction
            self.probit = proportion.fit_probit(z, y, weights, None, self.prior)
        self.slopes = self.probit.coefficients[1:]
        moments = data.moments.of_proxy(self.slopes)
        self.standardised = (self.x[:r] - moments.mean_x) / np.sqrt(moments.var_x)
        self._biserial = proportion.biserial(self.standardised, y, weights)
        self.moments = self._latent(moments, self._biserial.correlation)

    @cached_property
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
        for k, reweighted in _refittable(seen, weights):
            # Where a replicate separates the outcome, the one step stands.
            with contextlib.suppress(proportion.SeparationError, np.linalg.LinAlgError):
                start = np.append(self.probit.coefficients[0], slopes[k])
                slopes[k] = proportion.fit_probit(z, y, reweighted, start, self.prior).coefficients[
                    1:
                ]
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
        for k, reweighted in _refittable(seen, weights):
            if 0 < proxy.mean_y[k] < 1 and proxy.var_x[k] > 0:
                t = (z @ slopes[k] - proxy.mean_x[k]) / np.sqrt(proxy.var_x[k])
                replicated[k] = proportion.biserial(t, y, reweighted, correlation).correlation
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
