"""The sufficient statistics of the normal proxy pattern-mixture model.

Every array may have a leading axis of bootstrap samples or posterior draws.
"""

from typing import NamedTuple, Self

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.estimators.group import Group

# Keeps least squares defined in a bootstrap sample that lacks a rare category.
_RIDGE = 1e-12


class ProxyMoments(NamedTuple):
    """Moments of the proxy X and outcome Y among r respondents, and of X among m others."""

    r: Floats
    mean_x: Floats
    mean_y: Floats
    var_x: Floats
    cov_xy: Floats
    var_y: Floats
    m: Floats
    mean_x_missing: Floats
    var_x_missing: Floats

    @property
    def correlation(self) -> Floats:
        return self.cov_xy / np.sqrt(self.var_x * self.var_y)

    @property
    def proxy_shift(self) -> Floats:
        """The mean of X over all units, minus its mean over respondents."""
        return self.m / (self.r + self.m) * (self.mean_x_missing - self.mean_x)


class SampleMoments(NamedTuple):
    """Moments of the covariates and, in the respondents' last column, the outcome."""

    respondents: Group
    nonrespondents: Group

    @classmethod
    def of(cls, covariates: Floats, y: Floats) -> Self:
        """`y` is NaN where it is missing."""
        respondents, nonrespondents = split_by_response(covariates, y)
        return cls(Group.of(respondents), Group.of(nonrespondents))

    def least_squares(self) -> Floats:
        """The slopes of the outcome on the covariates, among respondents."""
        covariance = self.respondents.covariance
        gram = covariance[..., :-1, :-1]
        ridge = _RIDGE * np.eye(gram.shape[-1])
        return np.linalg.solve(gram + ridge, covariance[..., :-1, -1:])[..., 0]

    def draw_slopes(self, draws: int, rng: np.random.Generator) -> Floats:
        """Posterior draws of those slopes, under the usual flat prior."""
        r, _, covariance = self.respondents
        slopes = self.least_squares()
        residual_variance = covariance[-1, -1] - slopes @ covariance[:-1, -1]
        scale = np.sqrt(residual_variance / rng.chisquare(r - len(slopes) - 1, (draws, 1)))
        root = np.linalg.inv(np.linalg.cholesky(covariance[:-1, :-1]))
        return slopes + scale * (rng.standard_normal((draws, len(slopes))) @ root)

    def scale_to_outcome(self, slopes: Floats) -> Floats:
        """Rescale `slopes` so that their proxy has the respondents' SD of the outcome."""
        covariance = self.respondents.covariance
        var_x = _quadratic_form(covariance[..., :-1, :-1], slopes)
        return slopes * np.sqrt(covariance[..., -1, -1] / var_x)[..., None]

    def of_proxy(self, slopes: Floats) -> ProxyMoments:
        """The moments of the proxy X = covariates @ slopes."""
        seen, unseen = self
        return ProxyMoments(
            r=seen.size,
            mean_x=np.vecdot(seen.mean[..., :-1], slopes),
            mean_y=seen.mean[..., -1],
            var_x=_quadratic_form(seen.covariance[..., :-1, :-1], slopes),
            cov_xy=np.vecdot(seen.covariance[..., :-1, -1], slopes),
            var_y=seen.covariance[..., -1, -1],
            m=unseen.size,
            mean_x_missing=np.vecdot(unseen.mean, slopes),
            var_x_missing=_quadratic_form(unseen.covariance, slopes),
        )


def split_by_response(covariates: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The respondents' covariates and outcome, and the nonrespondents' covariates."""
    missing = np.isnan(y)
    return np.column_stack([covariates, y])[~missing], covariates[missing]


def _quadratic_form(matrix: Floats, vector: Floats) -> Floats:
    return np.vecdot(vector, np.matvec(matrix, vector))
