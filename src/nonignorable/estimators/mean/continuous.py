"""The mean of a continuous outcome, by the normal model, a spline or a tilt.

The data are standardised, the proxy has the respondents' SD of the outcome, and every replicate,
posterior draw and imputation has a proxy of its own.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, partial
from itertools import cycle
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.interval import (
    Estimate,
    holding_all,
    pooled,
    skewed_interval,
    t_interval,
    t_quantile,
    tails_of,
)
from nonignorable.estimators.linear import combined
from nonignorable.estimators.mean.model import Bounds, MeanFit, ProxyModel
from nonignorable.estimators.mean.proxy import LinearProxy, Standardised
from nonignorable.estimators.mean.tilt import Respondents, Tilt, overall_mean, tilts
from nonignorable.estimators.ppma.completion import Neighbours, Outcomes, matched_to_mean
from nonignorable.estimators.ppma.imputation import completed_means, impute_by_spline, shrunken_line
from nonignorable.estimators.ppma.moments import ProxyMoments
from nonignorable.estimators.ppma.normal import PosteriorDraws, draw_posterior
from nonignorable.estimators.ppma.spline import LANES, Chain, Smoother, fit_splines, spline_mean
from nonignorable.estimators.variates import state_from

#: This keeps memory flat.
_DRAWS_AT_ONCE = 20_000
#: How many donors each nonrespondent of a completed copy chooses among.
_CANDIDATES = 30
_BURN_IN = 500
#: A bootstrap's curve is the mean of this many draws from its posterior.
_AVERAGED = 40
#: This keeps memory flat.
_CELLS_AT_ONCE = 2_000_000


class Bootstrap(NamedTuple):
    """One Bayesian bootstrap: the respondents' weights, and every row's expected outcome."""

    weights: Floats
    curve: Floats


class SplineImputer:
    """Imputations of the nonrespondents' outcomes from a penalized spline, at any φ."""

    def __init__(self, data: Standardised, proxy: Floats, knots: int | None) -> None:
        self._data, self._proxy = data, proxy
        self._smoother = Smoother(knots or min(max(data.respondents // 20, 1), 20))
        self._unequal_weights = data.weights if np.ptp(data.weights) else None
        self._at_once = min(max(_CELLS_AT_ONCE // len(proxy), 1), 4 * LANES)

    @cached_property
    def neighbours(self) -> Neighbours:
        r = self._data.respondents
        return Neighbours.of(self._proxy[:r], self._proxy[r:])

    def impute(self, phi: float, count: int, rng: np.random.Generator) -> Iterator[Floats]:
        """Draw the nonrespondents' standardised outcomes, `count` times."""
        return self._at_random(count, rng) if phi == 0 else self._by_hot_deck(phi, count, rng)

    def curves(self, x: Floats, rng: np.random.Generator) -> Floats:
        """Draw the regression of the outcome on the fitted proxy, at these values of it."""
        settings = (self._smoother, Chain(_BURN_IN, 10, 200), state_from(rng, 1))
        (spline,) = fit_splines(
            self._proxy[None], self._data.y[None], *settings, self._unequal_weights
        )
        return spline_mean(spline, x).T

    def bootstraps(self, count: int, rng: np.random.Generator) -> Iterator[Bootstrap]:
        """Refit the proxy, by one Newton step, and the spline under each of `count` bootstraps."""
        data, r = self._data, self._data.respondents
        slopes = data.moments.least_squares()
        size, _, covariance = data.moments.respondents
        residuals = data.y[:r] - data.z[:r] @ slopes
        inverse = np.linalg.inv(covariance[:-1, :-1])
        states = state_from(rng, count)
        for start in range(0, count, self._at_once):
            batch_states = states[start : start + self._at_once]
            weights = rng.gamma(data.weights[:r], size=(len(batch_states), r))
            drawn = slopes + (weights * residuals) @ data.z[:r] @ inverse / size
            x = combined(data.z, data.moments.scale_to_outcome(drawn))
            y = np.tile(data.y[:r], (len(batch_states), 1))
            chain = Chain(_BURN_IN, 2, _AVERAGED)
            splines = fit_splines(x[:, :r].copy(), y, self._smoother, chain, batch_states, weights)
            for k, spline in enumerate(splines):
                yield Bootstrap(weights[k], spline_mean(spline.averaged(), x[k])[:, 0])

    def _at_random(self, count: int, rng: np.random.Generator) -> Iterator[Floats]:
        """Add to the curve a neighbour's residual, which need not be normal or of one variance."""
        r, (donor_rng,) = self._data.respondents, rng.spawn(1)
        for weights, curve in self.bootstraps(count, rng):
            donors = self.neighbours.draw(weights, donor_rng.random((len(curve) - r, 1)))[:, 0]
            yield curve[r:] + self._data.y[donors] - curve[donors]

    def _by_hot_deck(self, phi: float, count: int, rng: np.random.Generator) -> Iterator[Floats]:
        data = self._data
        slopes = data.draw_slopes(count, rng)
        states = state_from(rng, count)
        settings = ((1 - phi, phi), self._smoother, Chain(_BURN_IN, 1, 1), shrunken_line)
        for start in range(0, count, self._at_once):
            batch = slice(start, start + self._at_once)
            x = combined(data.z, slopes[batch])
            y = np.tile(data.y, (len(x), 1))
            for column in impute_by_spline(x, y, *settings, states[batch], self._unequal_weights):
                yield column[:, 0]


class ContinuousModel(ProxyModel):
    """The model of a continuous outcome's mean."""

    regression_type = LinearProxy
    regression: LinearProxy

    def _methods(self) -> dict[str, Callable[[float], MeanFit]]:
        return super()._methods() | {"spline": self.spline, "tilt": self.tilt}

    def bayes(self, phi: float | Floats) -> MeanFit:
        drawn = self._posterior(phi)
        predicted = drawn.intercept + drawn.slope * self._drawn_proxies.mean_x_missing
        between = predicted[np.isfinite(predicted)].var(ddof=1)
        unexplained = drawn.residual_sd**2
        fmi = self.regression.share_of_variance(
            between, np.median(unexplained), drawn.mean.std(ddof=1)
        )
        return self._fitted(self._stretched(drawn.mean, phi, self.data.overall), fmi)

    def spline(self, phi: float) -> MeanFit:
        """Estimate the mean by multiple imputation from the spline, pooled by Rubin's rules."""
        data, level = self.data, self.settings.level
        imputed = self._imputer.impute(phi, self.settings.imputations, self._stream("spline"))
        parts = np.hstack(
            [completed_means(data.y, values[:, None], data.weights) for values in imputed]
        )
        skewness, complete_df = self.variance.tails(phi)
        estimate, se, df, fmi = pooled(parts[0], parts[1], min(data.weights.sum() - 1, complete_df))
        quantile = self.variance.widening(level) * t_quantile(float(df), level)
        # Above φ = 0 the hot deck assumes one residual variance, and the replicates do not.
        factor = data.share_modelled * self.variance.factor(phi, float(se) if phi else np.inf)
        interval = skewed_interval(
            float(data.overall(estimate)), factor * float(se), quantile, skewness
        )
        return self._fitted(interval, float(fmi))

    def tilt(self, phi: float) -> MeanFit:
        """Estimate by the normal score's tilt, with an interval that holds the other's and ML's."""
        intervals = (interval for interval, _ in self.parts("tilt", phi))
        return MeanFit(holding_all(*intervals), self._tilted(phi)[0][0].fmi)

    def parts(self, method: str, phi: float) -> list[tuple[Estimate, Floats]]:
        if method != "tilt":
            return super().parts(method, phi)
        tilted = [(fitted.interval, deviations) for fitted, deviations in self._tilted(phi)]
        return tilted + super().parts("ml", phi)

    def tilted_means(self, phi: float) -> list[float]:
        """Give both tilts' estimates, in the data's units."""
        if self.in_population:
            return self.data.in_units(np.array([tilt.mean for tilt in self._tilts(phi)])).tolist()
        return [fitted.interval.estimate for fitted, _ in self._tilted(phi)]

    def has_solution(self, method: str, phi: float) -> bool:
        return method != "tilt" or self._tilts(phi)[0].is_reached

    def curves(self, x: Floats) -> Floats:
        return self._imputer.curves(x, self._stream("plot"))

    def imputations(self, method: str, phi: float, count: int, bounds: Bounds) -> Iterator[Floats]:
        """Give respondents' own outcomes, chosen so that their mean is the one the method drew."""
        data = self.data
        r = self.data.respondents
        rng = self._stream("donors")
        weights = data.weights[r:]
        correlation = float(self.proxy.correlation)
        residuals = (data.y[:r] - correlation * self.x[:r]) / np.sqrt(1 - correlation**2)
        outcomes = Outcomes.of(self.sample.outcome[data.rows[:r]], bounds)
        # At φ = 0 the spline's imputations and these donors then rest on the same bootstrap.
        bootstraps = self._imputer.bootstraps(count, self._stream("spline"))
        drawn = {
            "spline": self._imputer.impute(phi, count, self._stream("spline")),
            "bayes": self._normal_imputations(phi, count),
            "tilt": self._tilted_imputations(phi, count),
        }[method]
        # The donors' chances follow the normal score or, in the second tilt's copies, the outcome.
        second = (
            outcomes._replace(scores=data.y[:r].clip(-50, 50)) if method == "tilt" else outcomes
        )
        lacking = None
        for imputed, bootstrap, errors, pool in zip(
            drawn,
            bootstraps,
            self._errors(residuals, np.ones(r)),
            cycle([outcomes, second]),
            strict=False,
        ):
            lacking = self._unseen_uncertainty(imputed, phi) if lacking is None else lacking
            mean = data.in_units(
                rng.normal(np.average(imputed, weights=weights), lacking, 1)
            ).item()
            strata = (np.arange(_CANDIDATES) + rng.random((len(weights), 1))) / _CANDIDATES
            donors = self._imputer.neighbours.draw(bootstrap.weights, strata)
            curve = data.in_units(bootstrap.curve)
            yield matched_to_mean(pool, donors, (curve[:r], curve[r:]), ndtr(errors), weights, mean)

    def _ml_interval(self, estimate: float, se: float, phi: float) -> Estimate:
        return t_interval(estimate, se, self.variance.df, self.settings.level)

    def _draws(self, phi: float) -> Floats:
        return self._posterior(phi).mean

    def _stretch(self, draws: Floats, phi: float) -> float:
        # The posterior assumes one residual variance, and the replicates do not.
        return self.variance.factor(phi, float(draws.std(ddof=1)))

    def _normal_imputations(self, phi: float, count: int) -> Iterator[Floats]:
        rng = self._stream("imputations")
        moments = self.data.moments
        slopes = self.data.draw_slopes(count, rng)
        drawn = draw_posterior(moments.of_proxy(slopes), phi, count, state_from(rng))
        for k in range(count):
            x = self.data.z[self.data.respondents :] @ slopes[k]
            yield rng.normal(drawn.intercept[k] + drawn.slope[k] * x, drawn.residual_sd[k])

    @cached_property
    def _tilts(self) -> Callable[[float], tuple[Tilt, Tilt]]:
        data, r = self.data, self.data.respondents
        seen, unseen = data.moments
        respondents = Respondents(
            data.z[:r], data.y[:r], data.weights[:r], seen.covariance[:-1, :-1]
        )
        return lru_cache(4)(partial(tilts, respondents, unseen.mean))

    @cached_property
    def _tilted(self) -> Callable[[float], list[tuple[MeanFit, Floats]]]:
        return lru_cache(8)(self._fit_tilts)

    def _fit_tilts(self, phi: float) -> list[tuple[MeanFit, Floats]]:
        """Give each tilt's estimate of the overall mean, and its deviations in the data's units."""
        data, r, found = self.data, self.data.respondents, []
        unseen = self.x[r:] - self.proxy.mean_x_missing
        if data.gap_influence is not None:
            unseen += data.gap_influence @ self.slopes
        for tilt in self._tilts(phi):
            mean, influence, of_nonresponse = overall_mean(tilt, data.y[:r], unseen, data.weights)
            deviations = self.variance.linearised(mean, influence)
            skewness, df = tails_of(influence)
            interval = skewed_interval(
                float(data.overall(mean)),
                self.variance.error(deviations, of_nonresponse),
                t_quantile(min(df, self.variance.df), self.settings.level),
                skewness,
            )
            fmi = min(of_nonresponse / (influence**2 / data.weights).sum(), 1)
            found.append((self._fitted(interval, fmi), data.scale * deviations))
        return found

    def _tilted_imputations(self, phi: float, count: int) -> Iterator[Floats]:
        """Draw by the two tilts in turn, so that pooled copies show how far those differ."""
        r, rng = self.data.respondents, self._stream("imputations")
        unseen = self.x[r:] - self.proxy.mean_x_missing
        for k in range(count):
            tilt = self._tilts(phi)[k % 2]
            mean = rng.normal(tilt.mean, np.sqrt((tilt.influence**2 / self.data.weights[:r]).sum()))
            yield rng.normal(mean + tilt.slope * unseen, np.sqrt(tilt.unexplained))

    @property
    def _admissible_from(self) -> ProxyMoments:
        return self._drawn_proxies

    @cached_property
    def _imputer(self) -> SplineImputer:
        return SplineImputer(self.data, self.x, self.settings.knots)

    @cached_property
    def _drawn_proxies(self) -> ProxyMoments:
        rng = self._stream("proxy")
        draws = self.settings.draws
        parts = []
        for done in range(0, draws, _DRAWS_AT_ONCE):
            slopes = self.data.draw_slopes(min(_DRAWS_AT_ONCE, draws - done), rng)
            parts.append(np.broadcast_arrays(*self.data.moments.of_proxy(slopes)))
        return ProxyMoments(*np.concatenate(parts, axis=1))

    def _posterior(self, phi: float | Floats) -> PosteriorDraws:
        state = state_from(self._stream("bayes"))
        return draw_posterior(self._drawn_proxies, phi, self.settings.draws, state)
