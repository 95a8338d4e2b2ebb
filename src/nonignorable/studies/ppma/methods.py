"""The five methods as the published tables computed them, errors included.

The choices here that are wrong for real data (see docs/reproduction.md) are made nowhere else.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.errors import DegenerateDataError
from nonignorable.estimators.interval import Estimate, posterior_interval, t_interval
from nonignorable.estimators.ppma.assumption import phi_of
from nonignorable.estimators.ppma.bayes import draw_posterior
from nonignorable.estimators.ppma.bootstrap import bootstrap_moments
from nonignorable.estimators.ppma.imputation import impute_by_spline, pool_mean, posterior_lines
from nonignorable.estimators.ppma.ml import adjusted_mean, adjustment_slope
from nonignorable.estimators.ppma.moments import ProxyMoments, SampleMoments
from nonignorable.estimators.ppma.selection import impute_by_selection
from nonignorable.estimators.ppma.spline import Chain, Smoother
from nonignorable.streams import stream
from nonignorable.studies.ppma.design import Design, Effort
from nonignorable.studies.ppma.generate import Sample


@dataclass
class Replicate:
    """A data set, with the quantities that its methods share."""

    design: Design
    seed: int
    number: int
    sample: Sample

    def stream(self, method: str, lam: str | None) -> np.random.Generator:
        key = (self.design.name, len(self.sample.y), self.number, method, lam)
        return stream(self.seed, "ppma", *key)

    @cached_property
    def y_seen(self) -> Floats:
        return self.sample.y[~np.isnan(self.sample.y)]

    @cached_property
    def moments(self) -> SampleMoments:
        r, needed = len(self.y_seen), self.sample.z.shape[1] + 2
        if r < needed or len(self.sample.y) - r < 2:
            raise DegenerateDataError(f"needs {needed} respondents and 2 nonrespondents")
        return SampleMoments.of(self.sample.z, self.sample.y)

    @cached_property
    def slopes(self) -> Floats:
        return self.proxy_slopes(self.moments)

    @cached_property
    def proxy_moments(self) -> ProxyMoments:
        return self.moments.of_proxy(self.slopes)

    @cached_property
    def x(self) -> Floats:
        """The proxy, unscaled: a covariate itself, or the least-squares prediction of Y."""
        shift = 0 if self.design.proxy else self.proxy_moments.mean_y - self.proxy_moments.mean_x
        return self.sample.z @ self.slopes + shift

    def proxy_slopes(self, moments: SampleMoments) -> Floats:
        return np.ones(1) if self.design.proxy else moments.least_squares()

    def interval(self, estimate: float, se: float) -> Estimate:
        return t_interval(estimate, se, len(self.sample.y) - 1)


def complete_cases(data: Replicate) -> Estimate:
    divisor = len(data.sample.y if data.design.cc_divisor == "n" else data.y_seen)
    return data.interval(data.y_seen.mean(), data.y_seen.std(ddof=1) / math.sqrt(divisor))


def true_model(data: Replicate, rng: np.random.Generator, effort: Effort) -> Estimate:
    """Imputation under the model that made the data."""
    if data.design.true_method == "X":
        imputed = _impute_by_regression(data, effort.imputations, rng)
    else:
        on_x = 1.0 if data.design.true_method == "X + Y" else 0.0
        chain = Chain(burn_in=200, thin=4, kept=effort.imputations)
        imputed = impute_by_selection(data.x, data.sample.y, on_x, chain, rng)
    pooled = pool_mean(data.y_seen, imputed)
    return data.interval(pooled.estimate, pooled.se)


def _impute_by_regression(data: Replicate, count: int, rng: np.random.Generator) -> Floats:
    y = data.sample.y
    predictors = np.column_stack([np.ones(len(y)), data.x])
    seen, unseen = predictors[~np.isnan(y)], predictors[np.isnan(y)]
    covariance = np.linalg.inv(seen.T @ seen)
    fitted = covariance @ seen.T @ data.y_seen
    rss = np.sum((data.y_seen - seen @ fitted) ** 2)
    sd = np.sqrt(rss / rng.chisquare(len(seen) - len(fitted), (count, 1)))
    errors = rng.standard_normal((len(sd), len(fitted))) @ np.linalg.cholesky(covariance).T
    return (fitted + sd * errors) @ unseen.T + sd * rng.standard_normal((len(sd), len(unseen)))


def ppma_ml(data: Replicate, rng: np.random.Generator, lam: float, effort: Effort) -> Estimate:
    slope = adjustment_slope(data.proxy_moments, phi_of(lam))
    estimate = adjusted_mean(data.proxy_moments, slope)
    resamples = bootstrap_moments(data.sample.z, data.sample.y, effort.bootstrap_samples, rng)
    resampled = resamples.of_proxy(data.proxy_slopes(resamples))
    if data.design.bootstrap_slope != "fixed":
        slope = adjustment_slope(resampled, phi_of(lam))
    return data.interval(float(estimate), adjusted_mean(resampled, slope).std(ddof=1))


def ppma_bayes(data: Replicate, rng: np.random.Generator, lam: float, effort: Effort) -> Estimate:
    posterior = draw_posterior(data.proxy_moments, phi_of(lam), effort.posterior_draws, rng)
    return posterior_interval(posterior.mean)


def s_ppma(data: Replicate, rng: np.random.Generator, lam: float, effort: Effort) -> Estimate:
    weights = (0.0, 1.0) if math.isinf(lam) else (1.0, lam)
    chain = Chain(effort.burn_in, effort.thin, effort.imputations)
    smoother = Smoother(effort.knots, effort.spline_prior)
    imputed = impute_by_spline(
        data.x, data.sample.y, weights, smoother, chain, posterior_lines, rng
    )
    pooled = pool_mean(data.y_seen, imputed)
    return data.interval(pooled.estimate, pooled.se)


LAMBDA_METHODS: dict[str, Callable[..., Estimate]] = {
    "S-PPMA": s_ppma,
    "PPMA-ML": ppma_ml,
    "PPMA-BAYES": ppma_bayes,
}
