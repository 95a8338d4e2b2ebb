"""This module imputes from a spline, with a new proxy and a new curve for each imputation."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.linear import combined
from nonignorable.estimators.mean.standardised import Standardised
from nonignorable.estimators.ppma.imputation import impute_by_spline, shrunken_line
from nonignorable.estimators.ppma.neighbours import Neighbours
from nonignorable.estimators.ppma.spline import LANES, Chain, Smoother, fit_splines, spline_mean
from nonignorable.estimators.variates import state_from

_BURN_IN = 500
#: A bootstrap's curve is the mean of this many draws from its posterior.
_AVERAGED = 40
#: This keeps memory flat.
_CELLS_AT_ONCE = 2_000_000


class Bootstrap(NamedTuple):
    """Hold one Bayesian bootstrap: the respondents' weights, and every row's expected outcome."""

    weights: Floats
    curve: Floats


class SplineImputer:
    """Impute the nonrespondents' outcomes from a penalized spline, at any φ."""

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
            own = states[start : start + self._at_once]
            weights = rng.gamma(data.weights[:r], size=(len(own), r))
            drawn = slopes + (weights * residuals) @ data.z[:r] @ inverse / size
            x = combined(data.z, data.moments.scale_to_outcome(drawn))
            y = np.tile(data.y[:r], (len(own), 1))
            chain = Chain(_BURN_IN, 2, _AVERAGED)
            splines = fit_splines(x[:, :r].copy(), y, self._smoother, chain, own, weights)
            for k, spline in enumerate(splines):
                yield Bootstrap(weights[k], spline_mean(spline.averaged(), x[k])[:, 0])

    def _at_random(self, count: int, rng: np.random.Generator) -> Iterator[Floats]:
        """Add to the curve a neighbour's residual, which need not be normal or of one variance."""
        r, (own,) = self._data.respondents, rng.spawn(1)
        for weights, curve in self.bootstraps(count, rng):
            donors = self.neighbours.draw(weights, own.random((len(curve) - r, 1)))[:, 0]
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
