"""The model of a proportion, with a probit regression's linear predictor as the proxy."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.special import betaincinv, expit, logit, ndtr, ndtri

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.interval import Estimate, wilson_interval
from nonignorable.estimators.mean.model import Bounds, MeanFit, ProxyModel
from nonignorable.estimators.mean.proxy import ProbitProxy
from nonignorable.estimators.ppma import proportion
from nonignorable.estimators.ppma.moments import ProxyMoments
from nonignorable.estimators.ppma.normal import draw_posterior
from nonignorable.estimators.variates import state_from

#: Past this many latent values in all, a pass of the chain serves several draws.
_MOST_LATENTS, _LEAST_PASSES = 100_000_000, 1000
_STEADY_VARIANCE = 0.3


class BinaryModel(ProxyModel):
    """The model of a proportion, through a latent normal outcome (Andridge and Little 2020)."""

    regression_type = ProbitProxy
    regression: ProbitProxy

    def bayes(self, phi: float | Floats) -> MeanFit:
        fmi = np.nan if isinstance(phi, np.ndarray) else self.ml(phi).fmi
        interval = self._stretched(
            self._draws(phi), phi, lambda odds: self.data.overall(expit(odds))
        )
        return self._fitted(interval, fmi)

    def has_solution(self, method: str, phi: float) -> bool:
        return bool(proportion.unseen_variance(self.proxy, phi) > 0)

    def curves(self, x: Floats) -> Floats:
        return ndtr(self.regression.probit.coefficients[0] + x)[None]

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
        derivatives = proportion.derivatives(
            self.regression.probit.coefficients[0] + self.x[:r], self.regression.seen[1]
        )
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

    def _ml_interval(self, estimate: float, se: float, phi: float) -> Estimate:
        settings = (self.variance.df, self.settings.level, float(self.proxy.r))
        if self.has_solution("ml", phi):
            return wilson_interval(estimate, se, *settings)
        # The model says nothing, so the unseen may be all events or none.
        ends = (
            (0, 1)
            if self.in_population
            else worst_cases(self.sample.outcome, self.sample.design.weights)
        )
        low, high = (wilson_interval(end, se, *settings) for end in ends)
        return Estimate(estimate, np.nan, low.lower, high.upper)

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
        _, y, weights = self.regression.seen
        ranks = (np.arange(self.settings.draws) + 0.5) / self.settings.draws
        # They are smooth in the normal score, so a few of them give the rest.
        scores = np.linspace(-5, 5, 81)
        some = betaincinv(weights @ y + 0.5, weights @ (1 - y) + 0.5, ndtr(scores))
        return np.interp(ndtri(ranks), scores, some)

    @cached_property
    def _chain(self) -> proportion.LatentDraws:
        passes = max(_MOST_LATENTS // self.data.respondents, _LEAST_PASSES)
        state = state_from(self._stream("latent"))
        start = self.regression.probit.coefficients
        passes = min(self.settings.draws, passes)
        return proportion.draw_latents(
            *self.regression.seen, start, passes, state, self.regression.prior
        )

    @cached_property
    def _drawn_proxies(self) -> ProxyMoments:
        moments = self._moments_at(np.arange(self.settings.draws) % len(self._chain.mean))
        return proportion.with_drawn_scale(moments, state_from(self._stream("proxy")))

    def _moments_at(self, passes: Integers) -> ProxyMoments:
        slopes, mean, variance, covariance = (part[passes] for part in self._chain)
        moments = self.regression.unbiased(self.data.moments.of_proxy(slopes))
        return moments._replace(mean_y=mean, var_y=variance, cov_xy=covariance)


def worst_cases(outcome: Floats, weights: Floats) -> tuple[float, float]:
    """Give the proportion if no nonrespondent has the event, and if every one has."""
    shares = weights / weights.sum()
    least = float(shares @ np.nan_to_num(outcome))
    return least, min(least + float(shares @ np.isnan(outcome)), 1.0)
