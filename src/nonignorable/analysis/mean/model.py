"""The proxy pattern-mixture methods with the choices that are right for real data.

The data are standardised, the proxy has the respondents' SD of the outcome, and every bootstrap
sample, posterior draw and imputation has a proxy of its own. A method uses the same random stream
at every φ, so its results move smoothly with φ and do not depend on what else was asked for.
"""

from collections.abc import Callable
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
from nonignorable.estimators.ppma.bootstrap import bootstrap_group, bootstrap_moments
from nonignorable.estimators.ppma.imputation import impute_by_spline, pool_mean, shrunken_line
from nonignorable.estimators.ppma.moments import ProxyMoments, SampleMoments
from nonignorable.estimators.ppma.spline import Chain, Smoother, fit_spline, spline_mean
from nonignorable.streams import stream

_BURN_IN = 500
_RESAMPLES_AT_ONCE = 100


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
        estimate, se, fmi = pool_mean(self.y[: self.r], self._impute_by_spline(phi, count))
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

    def completed_outcomes(self, method: str, phi: float, count: int) -> Floats:
        """A row for each imputation, in the data's own order and units."""
        if method == "spline":
            imputed = self._impute_by_spline(phi, count)
        else:
            rng = self._stream("imputations")
            slopes = self._draw_slopes(count, rng)
            posterior = draw_posterior(self.moments.of_proxy(slopes), phi, count, rng)
            imputed = posterior.impute(slopes @ self.z[self.r :].T, rng)
        completed = np.empty((count, len(self.y)))
        completed[:, self.order] = np.hstack([np.tile(self.y[: self.r], (count, 1)), imputed])
        return self.in_units(completed)

    def spline_curves(self, x: Floats) -> Floats:
        """Draws of the respondents' spline of the outcome on the proxy, at standardised `x`."""
        seen, chain = slice(self.r), Chain(_BURN_IN, 10, 200)
        proxy = self.z[seen] @ self.slopes
        return spline_mean(
            fit_spline(proxy, self.y[seen], self.smoother, chain, self._stream("plot")), x
        )

    def in_units(self, standardised: Floats) -> Floats:
        return self.centre + self.scale * standardised

    @cached_property
    def _resampled(self) -> tuple[ProxyMoments, ProxyMoments]:
        """Bootstrap samples; and the same with the nonrespondents as they really are."""
        rng, parts = self._stream("ml"), []
        for done in range(0, self.settings.resamples, _RESAMPLES_AT_ONCE):
            count = min(_RESAMPLES_AT_ONCE, self.settings.resamples - done)
            if self.in_population:
                group = bootstrap_group(
                    np.column_stack([self.z, self.y]), np.full(count, self.r), rng
                )
                moments = self.moments._replace(respondents=group)
            else:
                moments = bootstrap_moments(self.z, self.y, count, rng)
            with np.errstate(all="ignore"):
                slopes = _proxy_slopes(moments)
            fixed = moments._replace(nonrespondents=self.moments.nonrespondents)
            parts.append([np.broadcast_arrays(*both.of_proxy(slopes)) for both in (moments, fixed)])
            if self.tick:
                self.tick()
        resampled, with_fixed = np.concatenate(parts, axis=2)
        return ProxyMoments(*resampled), ProxyMoments(*with_fixed)

    @cached_property
    def _drawn_proxies(self) -> ProxyMoments:
        return self.moments.of_proxy(self._draw_slopes(self.settings.draws, self._stream("proxy")))

    def _posterior(self, phi: float | Floats) -> PosteriorDraws:
        return draw_posterior(self._drawn_proxies, phi, self.settings.draws, self._stream("bayes"))

    def _impute_by_spline(self, phi: float, count: int) -> Floats:
        rng, chain = self._stream("spline"), Chain(_BURN_IN, 1, 1)
        imputed = np.empty((count, len(self.y) - self.r))
        for row, slopes in zip(imputed, self._draw_slopes(count, rng), strict=True):
            row[:] = impute_by_spline(
                self.z @ slopes, self.y, (1 - phi, phi), self.smoother, chain, shrunken_line, rng
            )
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
