"""The sufficient statistics of the normal proxy pattern-mixture model.

Arrays may have leading axes of data sets, bootstrap samples or posterior draws. Only `draw_slopes`
needs a single data set.
"""

from typing import NamedTuple, Self

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.group import Group
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.ppma.slopes import solve_slopes

_solve = kernel(solve_slopes)


class ProxyMoments(NamedTuple):
    """The moments of proxy X and outcome Y for r respondents, and of X for m others."""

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
        """Return the mean of X over all units, minus its mean over respondents."""
        return self.m / (self.r + self.m) * (self.mean_x_missing - self.mean_x)

    def with_proxy_times(self, factor: Floats) -> "ProxyMoments":
        """Rescale the proxy by `factor`."""
        return self._replace(
            mean_x=factor * self.mean_x,
            var_x=factor**2 * self.var_x,
            cov_xy=factor * self.cov_xy,
            mean_x_missing=factor * self.mean_x_missing,
            var_x_missing=factor**2 * self.var_x_missing,
        )


class SampleMoments(NamedTuple):
    """The moments of the covariates and, in the respondents' last column, the outcome."""

    respondents: Group
    nonrespondents: Group

    @classmethod
    def of(cls, covariates: Floats, y: Floats, weights: Floats | float = 1.0) -> Self:
        """Compute both groups' moments. `y` is NaN where it is missing."""
        missing = np.isnan(y)
        seen = np.concatenate([covariates, np.where(missing, 0, y)[..., None]], axis=-1)
        return cls(
            Group.weighted(seen, weights * ~missing), Group.weighted(covariates, weights * missing)
        )

    def least_squares(self) -> Floats:
        """Return the slopes of the outcome on the covariates, among respondents."""
        covariance = self.respondents.covariance
        return _solve(_stacked(covariance, 2)).reshape(*covariance.shape[:-2], -1)

    def draw_slopes(self, draws: int, rng: np.random.Generator) -> Floats:
        """Draw those slopes from their posterior, under the usual flat prior."""
        r, _, covariance = self.respondents
        slopes = self.least_squares()
        residual_variance = covariance[-1, -1] - slopes @ covariance[:-1, -1]
        scale = np.sqrt(residual_variance / rng.chisquare(r - len(slopes) - 1, (draws, 1)))
        root = np.linalg.inv(np.linalg.cholesky(covariance[:-1, :-1]))
        return slopes + scale * (rng.standard_normal((draws, len(slopes))) @ root)

    def scale_to_outcome(self, slopes: Floats) -> Floats:
        """Rescale `slopes` so that their proxy has the respondents' SD of the outcome.

        X and Y then count equally in X + λY at λ = 1, whatever the covariates' units.
        """
        proxy = self.of_proxy(slopes)
        return slopes * np.sqrt(proxy.var_y / proxy.var_x)[..., None]

    def of_proxy(self, slopes: Floats) -> ProxyMoments:
        """Return the moments of the proxy X = covariates @ slopes."""
        seen, unseen = self
        shape = np.broadcast_shapes(seen.mean.shape[:-1], slopes.shape[:-1])
        mean_x, var_x, cov_xy = projected(seen, slopes)
        # Nonrespondents have no outcome, so their covariance with the last column is of no use.
        mean_x0, var_x0, _ = projected(unseen, slopes)
        return ProxyMoments(
            r=seen.size,
            mean_x=mean_x.reshape(shape),
            mean_y=seen.mean[..., -1],
            var_x=var_x.reshape(shape),
            cov_xy=cov_xy.reshape(shape),
            var_y=seen.covariance[..., -1, -1],
            m=unseen.size,
            # One set of these moments, such as a population's, may serve every data set.
            mean_x_missing=np.resize(mean_x0, shape),
            var_x_missing=np.resize(var_x0, shape),
        )


def projected(group: Group, slopes: Floats) -> Floats:
    """Give the mean and variance of `covariates @ slopes`, and its covariance with the outcome."""
    return _project(_stacked(group.mean, 1), _stacked(group.covariance, 2), _stacked(slopes, 1))


def _stacked(array: Floats, axes: int) -> Floats:
    """Reshape an array to have exactly one axis before its last `axes`."""
    return np.ascontiguousarray(array).reshape(-1, *array.shape[-axes:])


@kernel
def _project(mean: Floats, covariance: Floats, slopes: Floats) -> Floats:
    """Return a linear combination's mean, variance and covariance with the last column.

    An argument with a single row serves for all rows.
    """
    width = slopes.shape[1]
    result = np.empty((3, max(len(mean), len(slopes))))
    for b in range(result.shape[1]):
        i = min(b, len(mean) - 1)
        c = min(b, len(covariance) - 1)
        s = min(b, len(slopes) - 1)
        level = variance = with_last = 0.0
        for j in range(width):
            # The variance is twice the sum over the lower triangle, with half of the diagonal.
            inner = covariance[c, j, j] * slopes[s, j] / 2
            for k in range(j):
                inner += covariance[c, j, k] * slopes[s, k]
            level = level + mean[i, j] * slopes[s, j]
            variance = variance + 2 * inner * slopes[s, j]
            with_last += covariance[c, -1, j] * slopes[s, j]
        result[0, b], result[1, b], result[2, b] = level, variance, with_last
    return result
