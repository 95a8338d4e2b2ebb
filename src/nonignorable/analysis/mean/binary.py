"""The model of a proportion, whose proxy is the linear predictor of a probit regression.

A jackknife replicate takes one Newton step from the whole sample's probit and biserial correlation,
so that it costs nothing for each row.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.special import expit, logit, ndtr

from nonignorable.analysis.mean import normality
from nonignorable.analysis.mean.model import Fitted, ProxyModel, Replicates, Settings
from nonignorable.analysis.mean.sample import Sample
from nonignorable.arrays import Floats, Integers
from nonignorable.errors import InputError
from nonignorable.estimators.group import Group
from nonignorable.estimators.interval import Estimate, wilson_interval
from nonignorable.estimators.ppma import probit, proportion
from nonignorable.estimators.ppma.bayes import draw_posterior
from nonignorable.estimators.ppma.moments import ProxyMoments
from nonignorable.estimators.ppma.variates import state_from
from nonignorable.estimators.survey import Jackknife
from nonignorable.names import listed

#: Past this many latent values in all, a pass of the chain serves several draws.
_MOST_LATENTS, _LEAST_PASSES = 100_000_000, 1000
#: In standard errors: how far the posterior may misplace the respondents' own proportion.
_OFF_CENTRE = 0.5
_STEADY_VARIANCE = 0.3


class BinaryModel(ProxyModel):
    def __init__(self, sample: Sample, settings: Settings, population: Group | None = None) -> None:
        super().__init__(sample, settings, population)
        self._seen = (self.z[: self.r], self.y[: self.r], self.weights[: self.r])
        try:
            self._probit = probit.fit_probit(*self._seen)
        except probit.SeparationError as error:
            raise _separated(sample, np.abs(error.direction)) from None
        self.slopes = self._probit.coefficients[1:]
        moments = self.moments.of_proxy(self.slopes)
        self._t = (self.x[: self.r] - moments.mean_x) / np.sqrt(moments.var_x)
        self._biserial = proportion.biserial(self._t, *self._seen[1:])
        self.proxy = self._latent(moments, self._biserial.correlation)

    def bayes(self, phi: float | Floats) -> Fitted:
        drawn = self._posterior(phi)
        fmi = np.nan if isinstance(phi, np.ndarray) else self.ml(phi).fmi
        fitted = self._fitted(self._posterior_interval(drawn.overall, phi), fmi)
        return fitted._replace(bias=float(np.median(drawn.seen - drawn.overall)))

    def has_solution(self, phi: float) -> bool:
        return bool(proportion.unseen_variance(self.proxy, phi) > 0)

    def misfit(self, method: str, phi: float) -> str:
        if phi > 0 and normality.is_skewed(self.x[: self.r], self.weights[: self.r]):
            return "the proxy is skewed"
        if method == "bayes":
            drawn = self._posterior(phi)
            error = np.median(drawn.seen) - self.moments.respondents.mean[-1]
            if abs(error) > _OFF_CENTRE * self._posterior_interval(drawn.overall, phi).se:
                return "its posterior misses the respondents' own proportion"
        return ""

    def curves(self, x: Floats) -> Floats:
        return ndtr(self._probit.coefficients[0] + x)[None]

    def _ml(self, proxy: ProxyMoments, phi: float) -> Floats:
        found = proportion.two_step(proxy, phi)
        return found.unseen if self.in_population else found.overall

    def _ml_interval(self, estimate: float, se: float, phi: float) -> Estimate:
        settings = (self.df, self.settings.level, float(self.proxy.r))
        if self.has_solution(phi):
            return wilson_interval(estimate, se, *settings)
        # The model says nothing, so the unseen may be all events or none.
        share = 0.0 if self.in_population else float(self.proxy.r / self.weights.sum())
        least = share * float(self.moments.respondents.mean[-1])
        low, high = (wilson_interval(p, se, *settings) for p in (least, least + 1 - share))
        return Estimate(estimate, np.nan, low.lower, high.upper)

    def _ml_missing_information(self, phi: float) -> float:
        estimate, se = self._ml(self.proxy, phi), self._ml_se(self._by_frequency, phi)
        if_complete = estimate * (1 - estimate) / (self.weights.sum() - 1)
        return max(float(1 - if_complete / se**2), 0.0)

    def _design_factor(self, phi: float) -> float:
        """Near a negative variance the replicates are all 0 or 1, so a smaller φ stands in."""
        while phi > 0 and proportion.unseen_variance(self.proxy, phi) < _STEADY_VARIANCE:
            phi = max(phi - 0.02, 0.0)
        return super()._design_factor(phi)

    def _slopes_in(self, jackknife: Jackknife, at_stake: Floats) -> Floats:
        pulls = at_stake[: self.r, None] * self._probit.influence
        return self.slopes + jackknife.of_rows(slice(self.r)).changes_in_sums(pulls)

    def _on_outcome_scale(self, replicates: Replicates) -> Replicates:
        jackknife, at_stake, z, slopes, proxy, _ = replicates
        correlation, by_weight, by_proxy, by_mean = self._biserial
        pulls = (at_stake[: self.r] * by_weight)[:, None]
        moved = slopes @ (by_proxy @ z[: self.r]) - by_proxy.sum() * proxy.mean_x
        replicated = (
            correlation
            + jackknife.of_rows(slice(self.r)).changes_in_sums(pulls)[:, 0]
            + (moved / np.sqrt(proxy.var_x) - by_proxy @ self._t)
            + by_mean * (self._latent(proxy, 0.0).mean_y - self.proxy.mean_y)
        )
        return replicates._replace(proxy=self._latent(proxy, replicated))

    def _draws(self, phi: float) -> Floats:
        return self._posterior(phi).overall

    def _unbounded(self, draws: Floats) -> Floats:
        return logit(np.clip(draws, 1e-12, 1 - 1e-12))

    def _bounded(self, draws: Floats) -> Floats:
        return expit(draws)

    def _derivatives(self) -> tuple[Floats, Floats]:
        return probit.derivatives(self._probit.coefficients[0] + self.x[: self.r], self.y[: self.r])

    def _impute(self, method: str, phi: float, count: int) -> Iterator[Floats]:
        """The latent outcome."""
        rng, chain = self._stream("imputations"), self._chain
        passes = np.linspace(len(chain.mean) - 1, 0, count, endpoint=False).astype(int)
        moments = self._moments_at(passes)
        scaled = proportion.with_drawn_scale(moments, state_from(rng))
        drawn = draw_posterior(scaled, phi, count, state_from(rng))
        on_x = drawn.slope * np.sqrt(scaled.var_x / moments.var_x)
        for k, slopes in enumerate(chain.slopes[passes]):
            mean = drawn.intercept[k] + on_x[k] * (self.z[self.r :] @ slopes)
            yield rng.normal(mean, drawn.residual_sd[k])

    def _as_outcome(self, imputed: Floats) -> Floats:
        return (imputed > 0).astype(float)

    @cached_property
    def _chain(self) -> probit.LatentDraws:
        passes = min(self.settings.draws, max(_MOST_LATENTS // self.r, _LEAST_PASSES))
        state = state_from(self._stream("latent"))
        return probit.draw_latents(*self._seen, self._probit.coefficients, passes, state)

    @cached_property
    def _drawn_proxies(self) -> ProxyMoments:
        moments = self._moments_at(np.arange(self.settings.draws) % len(self._chain.mean))
        return proportion.with_drawn_scale(moments, state_from(self._stream("proxy")))

    def _moments_at(self, passes: Integers) -> ProxyMoments:
        slopes, mean, variance, covariance = (part[passes] for part in self._chain)
        moments = self._unbiased(self.moments.of_proxy(slopes))
        return moments._replace(mean_y=mean, var_y=variance, cov_xy=covariance)

    def _posterior(self, phi: float | Floats) -> proportion.Proportions:
        state = state_from(self._stream("bayes"))
        return proportion.draw_proportions(self._drawn_proxies, phi, state)

    def _latent(self, moments: ProxyMoments, correlation: Floats | float) -> ProxyMoments:
        return proportion.latent_moments(self._unbiased(moments), correlation)

    def _unbiased(self, moments: ProxyMoments) -> ProxyMoments:
        """The nonrespondents' variance has the divisor m − 1, as in R's ppmm."""
        m = len(self.y) - self.r
        return moments._replace(var_x_missing=moments.var_x_missing * (m / (m - 1) if m > 1 else 1))


def _separated(sample: Sample, movement: Floats) -> InputError:
    # A first category has no column of its own, so the columns' movement would blame the others.
    names = [
        f"{name} = {level}"
        for name, levels in sample.factors.items()
        for level in levels.categories
        if len(np.unique(sample.outcome[(levels == level) & ~sample.missing])) == 1
    ] or list(np.array(sample.covariate_names)[movement >= 0.2 * movement.max()])
    return InputError(
        f"The probit regression of {sample.outcome_name} has no estimate, because of separation: "
        f"for some or all respondents, it is predicted exactly by {listed(names)}. Leave that out "
        "or, if a category has only one outcome, merge it with another."
    )
