"""The model of a mean, with the choices that are right for real data.

The data are standardised, the proxy has the respondents' SD of the outcome, and every jackknife
replicate, posterior draw and imputation has a proxy of its own.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from nonignorable.analysis.mean import normality
from nonignorable.analysis.mean.model import Fitted, ProxyModel, Replicates, Settings
from nonignorable.analysis.mean.sample import Sample
from nonignorable.arrays import Floats
from nonignorable.estimators.group import Group
from nonignorable.estimators.interval import Estimate, symmetric_intervals, t_interval, t_quantile
from nonignorable.estimators.linear import combined
from nonignorable.estimators.ppma import ml
from nonignorable.estimators.ppma.bayes import PosteriorDraws, draw_posterior
from nonignorable.estimators.ppma.imputation import completed_means, impute_by_spline, shrunken_line
from nonignorable.estimators.ppma.moments import ProxyMoments
from nonignorable.estimators.ppma.spline import LANES, Chain, Smoother, fit_splines, spline_mean
from nonignorable.estimators.ppma.variates import state_from
from nonignorable.estimators.rubin import pooled
from nonignorable.estimators.survey import Jackknife

_BURN_IN = 500
#: These keep memory flat.
_DRAWS_AT_ONCE, _SPLINE_CELLS = 20_000, 2_000_000


class ContinuousModel(ProxyModel):
    def __init__(self, sample: Sample, settings: Settings, population: Group | None = None) -> None:
        super().__init__(sample, settings, population)
        self.slopes = self.moments.scale_to_outcome(self.moments.least_squares())
        self.proxy = self.moments.of_proxy(self.slopes)
        self._smoother = Smoother(settings.knots or min(max(self.r // 20, 1), 20))
        self._unequal_weights = self.weights if np.ptp(self.weights) else None

    def bayes(self, phi: float | Floats) -> Fitted:
        drawn = self._posterior(phi)
        predicted = drawn.intercept + drawn.slope * self._drawn_proxies.mean_x_missing
        between, unexplained = predicted[np.isfinite(predicted)].var(ddof=1), drawn.residual_sd**2
        fmi = self._missing_information(between, np.median(unexplained), drawn.mean.std(ddof=1))
        return self._fitted(self._posterior_interval(drawn.mean, phi), fmi)

    def spline(self, phi: float) -> Fitted:
        imputed = self._impute_by_spline(phi, self.settings.imputations)
        parts = np.hstack([completed_means(self.y, own[:, None], self.weights) for own in imputed])
        estimate, se, df, fmi = pooled(parts[0], parts[1], self.weights.sum() - 1)
        quantile = self._widening * t_quantile(float(df), self.settings.level)
        interval = symmetric_intervals(estimate, se * self._design_factor(phi), quantile)
        return self._fitted(Estimate(*interval.tolist()), float(fmi))

    def misfit(self, method: str, phi: float) -> str:
        seen = slice(self.r)
        if method == "spline":
            return ""
        return normality.misfit(self.x[seen], self.y[seen], self.weights[seen], phi)

    def curves(self, x: Floats) -> Floats:
        chain, states = Chain(_BURN_IN, 10, 200), state_from(self._stream("plot"), 1)
        (spline,) = fit_splines(
            self.x[None], self.y[None], self._smoother, chain, states, self._unequal_weights
        )
        return spline_mean(spline, x).T

    def _ml(self, proxy: ProxyMoments, phi: float) -> Floats:
        return (ml.ml_second_mean if self.in_population else ml.ml_mean)(proxy, phi)

    def _ml_interval(self, estimate: float, se: float, phi: float) -> Estimate:
        return t_interval(estimate, se, self.df, self.settings.level)

    def _ml_missing_information(self, phi: float) -> float:
        replicates, centre = self._by_frequency, float(ml.ml_second_mean(self.proxy, phi))
        with np.errstate(all="ignore"):
            predicted = ml.ml_second_mean(replicates.with_others_fixed, phi)
        between = replicates.jackknife.variance(predicted, centre)
        unexplained = ml.unexplained_variance(self.proxy, phi)
        return self._missing_information(between, unexplained, self._ml_se(replicates, phi))

    def _missing_information(self, between: float, unexplained: ArrayLike, se: float) -> float:
        """From the variance of the nonrespondents' expected mean, and that of each about it.

        As a difference of two variances, it would be all noise when little is missing.
        """
        r, m = float(self.proxy.r), float(self.proxy.m)
        return min(float((m / (r + m)) ** 2 * (between + np.divide(unexplained, m)) / se**2), 1.0)

    def _slopes_in(self, jackknife: Jackknife, at_stake: Floats) -> None:
        return None

    def _on_outcome_scale(self, replicates: Replicates) -> Replicates:
        factor = np.sqrt(replicates.proxy.var_y / replicates.proxy.var_x)
        return replicates._replace(
            proxy=replicates.proxy.with_proxy_times(factor),
            with_others_fixed=replicates.with_others_fixed.with_proxy_times(factor),
        )

    def _draws(self, phi: float) -> Floats:
        return self._posterior(phi).mean

    def _derivatives(self) -> tuple[Floats, Floats]:
        correlation, seen = float(self.proxy.correlation), slice(self.r)
        residuals = self.y[seen] - correlation * self.x[seen]
        return residuals / np.sqrt(1 - correlation**2), np.ones(self.r)

    def _impute(self, method: str, phi: float, count: int) -> Iterator[Floats]:
        if method == "spline":
            yield from self._impute_by_spline(phi, count)
            return
        rng = self._stream("imputations")
        slopes = self._draw_slopes(count, rng)
        drawn = draw_posterior(self.moments.of_proxy(slopes), phi, count, state_from(rng))
        for k in range(count):
            x = self.z[self.r :] @ slopes[k]
            yield rng.normal(drawn.intercept[k] + drawn.slope[k] * x, drawn.residual_sd[k])

    def _as_outcome(self, imputed: Floats) -> Floats:
        return self.in_units(imputed)

    @property
    def _admissible_from(self) -> ProxyMoments:
        return self._drawn_proxies

    @cached_property
    def _drawn_proxies(self) -> ProxyMoments:
        rng, draws, parts = self._stream("proxy"), self.settings.draws, []
        for done in range(0, draws, _DRAWS_AT_ONCE):
            slopes = self._draw_slopes(min(_DRAWS_AT_ONCE, draws - done), rng)
            parts.append(np.broadcast_arrays(*self.moments.of_proxy(slopes)))
        return ProxyMoments(*np.concatenate(parts, axis=1))

    def _posterior(self, phi: float | Floats) -> PosteriorDraws:
        state = state_from(self._stream("bayes"))
        return draw_posterior(self._drawn_proxies, phi, self.settings.draws, state)

    def _impute_by_spline(self, phi: float, count: int) -> Iterator[Floats]:
        """Each imputation has its own proxy, and so is a data set."""
        rng = self._stream("spline")
        slopes, states = self._draw_slopes(count, rng), state_from(rng, count)
        step = min(max(_SPLINE_CELLS // len(self.y), 1), 4 * LANES)
        settings = ((1 - phi, phi), self._smoother, Chain(_BURN_IN, 1, 1), shrunken_line)
        for start in range(0, count, step):
            x = combined(self.z, slopes[start : start + step])
            y, own_states = np.tile(self.y, (len(x), 1)), states[start : start + step]
            for column in impute_by_spline(x, y, *settings, own_states, self._unequal_weights):
                yield column[:, 0]

    def _draw_slopes(self, count: int, rng: np.random.Generator) -> Floats:
        return self.moments.scale_to_outcome(self.moments.draw_slopes(count, rng))
