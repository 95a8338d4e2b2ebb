"""This module models a proportion, with a probit regression's linear predictor as the proxy.

A jackknife replicate takes one Newton step from the whole sample's probit and biserial correlation,
so that it costs nothing for each row. Replicate weights move further, so both are refitted there.
"""

import contextlib
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from scipy.special import betaincinv, expit, logit, ndtr, ndtri

from nonignorable.analysis.mean.model import Bounds, Fitted, ProxyModel, Settings
from nonignorable.analysis.mean.sample import Sample
from nonignorable.analysis.mean.variance import Replicates
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.group import Group
from nonignorable.estimators.interval import Estimate, wilson_interval
from nonignorable.estimators.ppma import probit, proportion
from nonignorable.estimators.ppma.bayes import draw_posterior
from nonignorable.estimators.ppma.moments import ProxyMoments
from nonignorable.estimators.shape import is_skewed
from nonignorable.estimators.survey.replication import Replication, Reweighting
from nonignorable.estimators.variates import state_from
from nonignorable.names import listed

#: Past this many latent values in all, a pass of the chain serves several draws.
_MOST_LATENTS, _LEAST_PASSES = 100_000_000, 1000
_STEADY_VARIANCE = 0.3
_SKEWED = 0.5


class BinaryModel(ProxyModel):
    """Model a proportion through a latent normal outcome (Andridge and Little 2020)."""

    def __init__(
        self,
        sample: Sample,
        settings: Settings,
        replication: Callable[[], Replication],
        population: Group | None = None,
    ) -> None:
        super().__init__(sample, settings, replication, population)
        data, r = self.data, self.data.respondents
        self._seen = (data.z[:r], data.y[:r], data.weights[:r])
        self._prior: Floats | float = 0.0
        try:
            self._probit = probit.fit_probit(*self._seen)
        except probit.SeparationError as error:
            self._prior = probit.weak_prior(data.z[:r])
            self._probit = probit.fit_probit(*self._seen, None, self._prior)
            x, is_event = data.z[:r] @ error.slopes, data.y[:r] == 1
            is_complete = x[is_event].min() > x[~is_event].max()
            self.notes = (_on_separation(sample, np.abs(error.direction), is_complete),)
        self.slopes = self._probit.coefficients[1:]
        moments = data.moments.of_proxy(self.slopes)
        self._t = (self.x[:r] - moments.mean_x) / np.sqrt(moments.var_x)
        self._biserial = proportion.biserial(self._t, *self._seen[1:])
        self.proxy = self._latent(moments, self._biserial.correlation)

    def bayes(self, phi: float | Floats) -> Fitted:
        fmi = np.nan if isinstance(phi, np.ndarray) else self.ml(phi).fmi
        interval = self._stretched(
            self._draws(phi), phi, lambda odds: self.data.overall(expit(odds))
        )
        return self._fitted(interval, fmi)

    def has_solution(self, method: str, phi: float) -> bool:
        return bool(proportion.unseen_variance(self.proxy, phi) > 0)

    def misfit(self, method: str, phi: float, own: Estimate) -> bool:
        return phi > 0 and is_skewed(self._t, self._seen[2], _SKEWED)

    def curves(self, x: Floats) -> Floats:
        return ndtr(self._probit.coefficients[0] + x)[None]

    def imputations(self, method: str, phi: float, count: int, bounds: Bounds) -> Iterator[Floats]:
        """Draw the latent outcome, and give the event where it is positive."""
        rng = self._stream("imputations")
        chain = self._chain
        r = self.data.respondents
        passes = np.linspace(len(chain.mean) - 1, 0, count, endpoint=False).astype(int)
        moments = self._moments_at(passes)
        scaled = proportion.with_drawn_scale(moments, state_from(rng))
        drawn = draw_posterior(scaled, phi, count, state_from(rng))
        on_x = drawn.slope * np.sqrt(scaled.var_x / moments.var_x)
        derivatives = probit.derivatives(self._probit.coefficients[0] + self.x[:r], self._seen[1])
        weights, lacking = self.data.weights[r:], None
        for k, errors in zip(range(count), self._errors(*derivatives), strict=False):
            mean = drawn.intercept[k] + on_x[k] * (self.data.z[r:] @ chain.slopes[passes[k]])
            latent = mean + drawn.residual_sd[k] * errors
            lacking = self._unseen_uncertainty(latent > 0, phi) if lacking is None else lacking
            cut = 0.0
            if lacking:
                share = np.clip(rng.normal(np.average(latent <= 0, weights=weights), lacking), 0, 1)
                cut = np.quantile(latent, share, weights=weights, method="inverted_cdf")
            yield (latent > cut).astype(float)

    def ml_estimate(self, proxy: ProxyMoments, phi: float) -> Floats:
        found = proportion.two_step(proxy, phi)
        return found.unseen if self.in_population else found.overall

    def replicated_slopes(self, replication: Replication) -> Floats:
        """Return the probit's slopes in each replicate."""
        z, y, weights = self._seen
        seen = replication.of_rows(slice(len(y)))
        slopes = self.slopes + seen.changes_in_sums(weights[:, None] * self._probit.influence)
        for k, own in _refittable(seen, weights):
            # Where a replicate separates the outcome, the one step stands.
            with contextlib.suppress(probit.SeparationError, np.linalg.LinAlgError):
                start = np.append(self._probit.coefficients[0], slopes[k])
                slopes[k] = probit.fit_probit(z, y, own, start, self._prior).coefficients[1:]
        return slopes

    def on_outcome_scale(self, replicates: Replicates) -> Replicates:
        """Turn each replicate's moments into those of the proxy and the latent outcome."""
        (replication, slopes, proxy, _), (z, y, weights) = replicates, self._seen
        correlation, by_weight, by_proxy, by_mean = self._biserial
        seen = replication.of_rows(slice(len(y)))
        moved = slopes @ (by_proxy @ z) - by_proxy.sum() * proxy.mean_x
        replicated = (
            correlation
            + seen.changes_in_sums((weights * by_weight)[:, None])[:, 0]
            + (moved / np.sqrt(proxy.var_x) - by_proxy @ self._t)
            + by_mean * (self._latent(proxy, 0.0).mean_y - self.proxy.mean_y)
        )
        for k, own in _refittable(seen, weights):
            if 0 < proxy.mean_y[k] < 1 and proxy.var_x[k] > 0:
                t = (z @ slopes[k] - proxy.mean_x[k]) / np.sqrt(proxy.var_x[k])
                replicated[k] = proportion.biserial(t, y, own, correlation).correlation
        return replicates._replace(proxy=self._latent(proxy, replicated))

    def _ml_interval(self, estimate: float, se: float, phi: float) -> Estimate:
        settings = (self.variance.df, self.settings.level, float(self.proxy.r))
        if self.has_solution("ml", phi):
            return wilson_interval(estimate, se, *settings)
        # The model says nothing, so the unseen may be all events or none.
        ends = (0, 1) if self.in_population else self.sample.worst_cases
        low, high = (wilson_interval(end, se, *settings) for end in ends)
        return Estimate(estimate, np.nan, low.lower, high.upper)

    def ml_missing_information(self, phi: float) -> float:
        estimate = self.ml_estimate(self.proxy, phi)
        if_complete = estimate * (1 - estimate) / (self.data.weights.sum() - 1)
        return max(float(1 - if_complete / self.variance.se_by_frequency(phi) ** 2), 0.0)

    def _stretch(self, draws: Floats, phi: float) -> float:
        # Near a negative variance the replicates are all 0 or 1, so a smaller φ stands in.
        while phi > 0 and proportion.unseen_variance(self.proxy, phi) < _STEADY_VARIANCE:
            phi = max(phi - 0.02, 0.0)
        return self.variance.factor(phi)

    def _draws(self, phi: float | Floats) -> Floats:
        """Draw the log odds from their posterior, in which only the unseen are modelled."""
        state = state_from(self._stream("bayes"))
        drawn = proportion.draw_proportions(self._drawn_proxies, phi, state, self._own_share)
        return logit(np.clip(drawn.overall, 1e-12, 1 - 1e-12))

    @cached_property
    def _own_share(self) -> Floats:
        """Return quantiles of the respondents' proportion under Jeffreys's prior, one per draw."""
        _, y, weights = self._seen
        ranks = (np.arange(self.settings.draws) + 0.5) / self.settings.draws
        # They are smooth in the normal score, so a few of them give the rest.
        scores = np.linspace(-5, 5, 81)
        some = betaincinv(weights @ y + 0.5, weights @ (1 - y) + 0.5, ndtr(scores))
        return np.interp(ndtri(ranks), scores, some)

    @cached_property
    def _chain(self) -> probit.LatentDraws:
        passes = max(_MOST_LATENTS // self.data.respondents, _LEAST_PASSES)
        state = state_from(self._stream("latent"))
        start = self._probit.coefficients
        passes = min(self.settings.draws, passes)
        return probit.draw_latents(*self._seen, start, passes, state, self._prior)

    @cached_property
    def _drawn_proxies(self) -> ProxyMoments:
        moments = self._moments_at(np.arange(self.settings.draws) % len(self._chain.mean))
        return proportion.with_drawn_scale(moments, state_from(self._stream("proxy")))

    def _moments_at(self, passes: Integers) -> ProxyMoments:
        slopes, mean, variance, covariance = (part[passes] for part in self._chain)
        moments = self._unbiased(self.data.moments.of_proxy(slopes))
        return moments._replace(mean_y=mean, var_y=variance, cov_xy=covariance)

    def _latent(self, moments: ProxyMoments, correlation: Floats | float) -> ProxyMoments:
        return proportion.latent_moments(self._unbiased(moments), correlation)

    def _unbiased(self, moments: ProxyMoments) -> ProxyMoments:
        """Give the nonrespondents' variance the divisor m − 1, as R's ppmm does."""
        m = len(self.data.y) - self.data.respondents
        return moments._replace(var_x_missing=moments.var_x_missing * (m / (m - 1) if m > 1 else 1))


def _refittable(replication: Replication, weights: Floats) -> Iterator[tuple[int, Floats]]:
    """Give the number and the weights of each supplied replicate that has no negative weight."""
    if isinstance(replication, Reweighting):
        for k, factors in enumerate(replication.factors):
            if factors.min() >= 0 and factors.any():
                yield k, weights * factors


def _on_separation(sample: Sample, movement: Floats, is_complete: bool) -> str:
    """Give the note on separation of some respondents, and refuse that of all."""
    # A first category has no column of its own, so the columns' movement would blame the others.
    names = [
        f"{name} = {level}"
        for name, levels in sample.factors.items()
        for level in levels.categories
        if len(np.unique(sample.outcome[(levels == level) & ~sample.missing])) == 1
    ] or list(np.array(sample.covariate_names)[movement >= 0.2 * movement.max()])
    if is_complete:
        raise InputError(
            f"The probit regression of {sample.outcome_name} has no estimate, because of "
            f"separation: it is predicted exactly by {listed(names)}. Leave that out."
        )
    return (
        f"Some respondents' outcomes are predicted exactly by {listed(names)}, which is called "
        "separation. A weak penalty keeps the proxy's slopes finite."
    )
