"""The proxy pattern-mixture methods with the choices that are right for real data.

The data are standardised, the proxy has the respondents' SD of the outcome, and every bootstrap
sample, posterior draw and imputation has a proxy of its own. A method uses the same random stream
at every φ, so its results move smoothly with φ and do not depend on what else was asked for.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nonignorable.analysis.mean import normality
from nonignorable.analysis.mean.sample import Sample
from nonignorable.arrays import Floats
from nonignorable.errors import InputError
from nonignorable.estimators.group import Group
from nonignorable.estimators.interval import Estimate, posterior_interval, t_interval
from nonignorable.estimators.ppma import ml
from nonignorable.estimators.ppma.bayes import PosteriorDraws, draw_posterior
from nonignorable.estimators.ppma.bootstrap import UnitSums, moments_of_totals
from nonignorable.estimators.ppma.imputation import impute_by_spline, pool_mean, shrunken_line
from nonignorable.estimators.ppma.moments import ProxyMoments, SampleMoments
from nonignorable.estimators.ppma.spline import LANES, Chain, Smoother, fit_splines, spline_mean
from nonignorable.estimators.ppma.variates import state_from
from nonignorable.streams import stream

_BURN_IN = 500
#: These keep memory flat.
_RESAMPLES_AT_ONCE, _DRAWS_AT_ONCE, _SPLINE_CELLS = 100, 20_000, 2_000_000
#: The bootstrap resamples at most this many groups of rows; fewer, if they have many columns.
_LEAST_UNITS, _MOST_UNITS, _SUMS = 1000, 10_000, 40_000_000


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


class ProxyModel:
    def __init__(
        self, sample: Sample, settings: Settings, population: Floats | None = None
    ) -> None:
        """`population` holds the covariates' population means, when `sample` has no gaps."""
        self.settings = settings
        #: Called after each piece of a long computation.
        self.tick: Callable[[], object] | None = None
        # A fixed order, respondents first, makes results independent of the order rows came in.
        weights = np.sqrt(np.arange(sample.covariates.shape[1]) + np.pi)
        tie_break = sample.covariates @ (weights / np.ptp(sample.covariates, axis=0))
        self.order = np.lexsort([tie_break, sample.outcome])
        z, y = sample.covariates[self.order], sample.outcome[self.order]
        self.r = int((~sample.missing).sum())
        self.centre, self.scale = y[: self.r].mean(), y[: self.r].std()
        z_centre, z_scale = z[: self.r].mean(axis=0), z[: self.r].std(axis=0)
        self.z, self.y = (z - z_centre) / z_scale, (y - self.centre) / self.scale
        self.moments = SampleMoments.of(self.z, self.y)
        self.in_population = population is not None
        if population is not None:
            target = Group.of(((population - z_centre) / z_scale)[None, :])
            self.moments = self.moments._replace(nonrespondents=target)
        if not np.any(self.moments.least_squares()):
            raise InputError("The covariates are exactly uncorrelated with the outcome: no proxy.")
        self.slopes = _proxy_slopes(self.moments)
        self.proxy = self.moments.of_proxy(self.slopes)
        self.smoother = Smoother(settings.knots or min(max(self.r // 20, 1), 20))
        self.batches = -(-settings.resamples // _RESAMPLES_AT_ONCE)

    def ml(self, phi: float) -> Fitted:
        estimator = ml.ml_second_mean if self.in_population else ml.ml_mean
        with np.errstate(all="ignore"):
            resampled = estimator(self._resampled[0], phi)
        # A resample in which the proxy happens not to vary has no estimate.
        se = resampled[np.isfinite(resampled)].std(ddof=1)
        interval = t_interval(
            float(estimator(self.proxy, phi)), se, self.r - 1, self.settings.level
        )
        with np.errstate(all="ignore"):
            predicted = ml.ml_second_mean(self._resampled[1], phi)
        unexplained = ml.unexplained_variance(self.proxy, phi)
        return self._fitted(interval, self._missing_information(predicted, unexplained, se))

    def bayes(self, phi: float | Floats) -> Fitted:
        posterior = self._posterior(phi)
        interval = posterior_interval(posterior.mean, self.settings.level)
        predicted = posterior.intercept + posterior.slope * self._drawn_proxies.mean_x_missing
        unexplained = np.median(posterior.residual_sd**2)
        return self._fitted(
            interval, self._missing_information(predicted, unexplained, interval.se)
        )

    def bayes_over_prior(self, a: float, b: float) -> Fitted:
        """The data say nothing of φ, so its posterior is its Beta(a, b) prior."""
        return self.bayes(np.maximum(self._stream("phi").beta(a, b, self.settings.draws), 1e-8))

    def spline(self, phi: float) -> Fitted:
        count, n = self.settings.imputations, len(self.y)
        estimate, se, fmi = pool_mean(self.y, self._impute_by_spline(phi, count))
        # Barnard and Rubin's degrees of freedom.
        observed_df = n / (n + 2) * (n - 1) * (1 - fmi)
        df = 1 / (fmi**2 / (count - 1) + 1 / observed_df)
        return self._fitted(t_interval(estimate, se, df, self.settings.level), fmi)

    def inadmissible(self, phi: float) -> float:
        """The share of posterior draws that imply a negative variance among nonrespondents."""
        if self.in_population or len(self.y) - self.r < 2:
            return np.nan
        return float(self._posterior(phi).inadmissible.mean())

    def misfit(self, phi: float) -> str:
        return normality.misfit(self.z[: self.r] @ self.slopes, self.y[: self.r], phi)

    def completed_outcomes(self, method: str, phi: float, count: int) -> Iterator[Floats]:
        """One for each imputation, in the data's own order and units."""
        rows = (
            self._impute_by_spline(phi, count).T if method == "spline" else self._impute(phi, count)
        )
        for imputed in rows:
            completed = np.empty(len(self.y))
            completed[self.order] = np.concatenate([self.y[: self.r], imputed])
            yield self.in_units(completed)

    def spline_curves(self, x: Floats) -> Floats:
        """Draws of the respondents' spline of the outcome on the proxy, at standardised `x`."""
        proxy, states = (self.z @ self.slopes)[None], state_from(self._stream("plot"), 1)
        (spline,) = fit_splines(
            proxy, self.y[None], self.smoother, Chain(_BURN_IN, 10, 200), states
        )
        return spline_mean(spline, x).T

    def in_units(self, standardised: Floats) -> Floats:
        return self.centre + self.scale * standardised

    @cached_property
    def _resampled(self) -> tuple[ProxyMoments, ProxyMoments]:
        """Bootstrap samples; and the same with the nonrespondents as they really are."""
        rng, n, columns = self._stream("ml"), len(self.y), self.z.shape[1]
        # Random groups of independent rows are independent too, and cost far less to resample.
        units = min(n, max(_SUMS // (columns + 3) ** 2, _LEAST_UNITS), _MOST_UNITS)
        centre = np.zeros(columns + 1)
        sums = UnitSums.of(self.z, self.y, centre, np.ones(n), rng.permutation(n) % units)
        parts = []
        for done in range(0, self.settings.resamples, _RESAMPLES_AT_ONCE):
            count = min(_RESAMPLES_AT_ONCE, self.settings.resamples - done)
            moments = moments_of_totals(sums.bootstrap(count, state_from(rng)), centre)
            fixed = moments._replace(nonrespondents=self.moments.nonrespondents)
            with np.errstate(all="ignore"):
                slopes = _proxy_slopes(moments)
            pair = (fixed if self.in_population else moments, fixed)
            parts.append([np.broadcast_arrays(*both.of_proxy(slopes)) for both in pair])
            if self.tick:
                self.tick()
        resampled, with_fixed = np.concatenate(parts, axis=2)
        return ProxyMoments(*resampled), ProxyMoments(*with_fixed)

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

    def _impute(self, phi: float, count: int) -> Iterator[Floats]:
        rng = self._stream("imputations")
        slopes = self._draw_slopes(count, rng)
        drawn = draw_posterior(self.moments.of_proxy(slopes), phi, count, state_from(rng))
        for k in range(count):
            x = self.z[self.r :] @ slopes[k]
            yield rng.normal(drawn.intercept[k] + drawn.slope[k] * x, drawn.residual_sd[k])

    def _impute_by_spline(self, phi: float, count: int) -> Floats:
        """By nonrespondent and imputation. Each has its own proxy, and so is a data set."""
        rng, n = self._stream("spline"), len(self.y)
        slopes, states = self._draw_slopes(count, rng), state_from(rng, count)
        imputed, step = np.empty((n - self.r, count)), min(max(_SPLINE_CELLS // n, 1), 4 * LANES)
        for start in range(0, count, step):
            x = slopes[start : start + step] @ self.z.T
            settings = ((1 - phi, phi), self.smoother, Chain(_BURN_IN, 1, 1), shrunken_line)
            columns = impute_by_spline(
                x, np.tile(self.y, (len(x), 1)), *settings, states[start:][: len(x)]
            )
            for k, column in enumerate(columns, start):
                imputed[:, k : k + 1] = column
                if self.tick:
                    self.tick()
        return imputed

    def _draw_slopes(self, count: int, rng: np.random.Generator) -> Floats:
        return self.moments.scale_to_outcome(self.moments.draw_slopes(count, rng))

    def _missing_information(self, predicted: Floats, unexplained: ArrayLike, se: float) -> float:
        """From replicates of the nonrespondents' expected mean, and the variance about it.

        As a difference of two variances, it would be all noise when little is missing.
        """
        if self.in_population:
            return np.nan
        m, n = len(self.y) - self.r, len(self.y)
        between = predicted[np.isfinite(predicted)].var(ddof=1) + np.divide(unexplained, m)
        return min(float((m / n) ** 2 * between / se**2), 1.0)

    def _fitted(self, interval: Estimate, fmi: float) -> Fitted:
        estimate, _, lower, upper = self.in_units(np.array(interval)).tolist()
        return Fitted(Estimate(estimate, float(self.scale * interval.se), lower, upper), float(fmi))

    def _stream(self, purpose: str) -> np.random.Generator:
        return stream(self.settings.seed, "mean", purpose)


def _proxy_slopes(moments: SampleMoments) -> Floats:
    return moments.scale_to_outcome(moments.least_squares())
