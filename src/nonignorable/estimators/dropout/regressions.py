"""The dropout models' priors, and their normal regressions of each visit on the earlier ones.

Here and in the models, the last axis of every parameter runs over posterior draws.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.patterns import seen_at
from nonignorable.estimators.group import Group
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.variates import chi_squares, log, standard_normals, state_from


@dataclass(frozen=True)
class UniformSd:
    """A uniform prior on an SD, from 0 to `upper`."""

    upper: float

    @property
    def log_range(self) -> tuple[float, float]:
        return np.log(self.upper) - 25, np.log(self.upper)

    def log_density(self, log_sd: Floats) -> Floats:
        """Return the prior's log density of the log SD, up to a constant."""
        return np.where(log_sd <= np.log(self.upper), log_sd, -np.inf)


@dataclass(frozen=True)
class LogNormalSd:
    """A normal prior on a log SD."""

    median: float
    spread: float

    @property
    def log_range(self) -> tuple[float, float]:
        return np.log(self.median) - 17, np.log(self.median) + 8

    def log_density(self, log_sd: Floats) -> Floats:
        """Return the prior's log density of the log SD, up to a constant."""
        return -0.5 * ((log_sd - np.log(self.median)) / self.spread) ** 2


SdPrior = UniformSd | LogNormalSd


@dataclass(frozen=True)
class Units:
    """The centre and scale of each visit, in which the priors are stated."""

    centre: Floats
    scale: Floats

    @classmethod
    def raw(cls, visits: int) -> "Units":
        return cls(np.zeros(visits), np.ones(visits))

    @classmethod
    def of(cls, arms: Sequence[Floats]) -> "Units":
        y = np.concatenate(arms)
        return cls(np.nanmean(y, axis=0), np.nanstd(y, axis=0))

    @property
    def common_scale(self) -> float:
        """Return the unit of the dropout regression's slopes, which all visits share."""
        return float(np.sqrt(np.mean(self.scale**2)))

    def standardise(self, y: Floats) -> Floats:
        return (y - self.centre) / self.scale


@dataclass(frozen=True)
class Priors:
    """Every model's priors.

    Normal priors have mean 0 unless one is given. The defaults are weakly informative when `units`
    are the data's own means and standard deviations.
    """

    units: Units
    #: Mixtures: the Dirichlet weight of each pattern, and the first visit within a pattern.
    pattern_weight: float = 0.25
    pattern_mean_sd: float = 1.5
    pattern_sd: SdPrior = LogNormalSd(1.0, 0.5)
    #: Mixtures: each later visit's regression on the centred earlier ones.
    coefficient_sd: float = 3.0
    residual_sd: SdPrior = LogNormalSd(0.5, 1.5)
    #: Selection models: the precision is Wishart(visits, inverse of this times the identity).
    #: It must be far below every visit's variance given the earlier ones, which can be tiny.
    wishart_scale: float = 1e-6
    #: Whether each visit's slopes are flat in units of its residual SD. Its variance then has one
    #: degree of freedom less than the subjects seen, which keeps small trials' intervals honest.
    scale_free_slopes: bool = True
    #: Selection models: the log odds of leaving, and their slope on the last outcome seen.
    hazard_sd: float = 2.5
    #: The MNAR selection model: the slope on the first outcome not seen.
    unseen_mean: float = 0.0
    unseen_sd: float = 1.0


class Regression(NamedTuple):
    """Draws of one normal regression. With no slopes it is a mean and an SD."""

    intercept: Floats
    slopes: Floats
    sd: Floats

    @classmethod
    def from_centred(cls, level: Floats, slopes: Floats, sd: Floats, data: Group) -> Self:
        """Make a regression from `level`, its value at the means of the predictors in `data`."""
        return cls(level - data.mean[:-1] @ slopes, slopes, sd)

    def in_units(self, units: Units) -> "Regression":
        """Convert a regression of standardised visits to the outcome's own units."""
        visit = len(self.slopes)
        scale = units.scale[visit]
        slopes = self.slopes * (scale / units.scale[:visit, None])
        intercept = units.centre[visit] + scale * self.intercept - units.centre[:visit] @ slopes
        return Regression(intercept, slopes, scale * self.sd)

    def predict(self, y: Floats) -> Floats:
        """Return the expected outcome, by subject and draw."""
        return self.intercept + y[:, : len(self.slopes)] @ self.slopes

    def log_likelihood(self, y: Floats) -> Floats:
        """Return the log density of this visit's outcome, by subject and draw."""
        residuals = (y[:, len(self.slopes), None] - self.predict(y)) / self.sd
        return -0.5 * (residuals**2 + np.log(2 * np.pi * self.sd**2))

    def deviance(self, data: Group) -> Floats:
        """Return the deviance for each draw, from the data's sufficient statistics."""
        parameters = map(np.ascontiguousarray, (self.intercept, self.slopes, self.sd))
        return _deviance(float(data.size), data.mean, data.covariance, *parameters)

    def simulate(self, earlier: Floats, rng: np.random.Generator) -> Floats:
        """Simulate one outcome for each draw, given the `earlier` visits by draw."""
        mean = self.intercept + (self.slopes * earlier[: len(self.slopes)]).sum(axis=0)
        return mean + self.sd * rng.standard_normal(len(mean))

    def plug_in(self) -> "Regression":
        """Return a single draw, at the posterior means of the coefficients and of the precision."""
        precision = mean_draw(1 / self.sd**2)
        return Regression(mean_draw(self.intercept), mean_draw(self.slopes), precision**-0.5)


class GivenFirst(NamedTuple):
    """The distribution of each visit given that the first is y.

    Visit j is then normal with mean `offset[j] + gain[j] * y`.
    """

    offset: Floats
    gain: Floats
    variance: Floats


def mean_draw(parameter: Floats) -> Floats:
    return parameter.sum(axis=-1, keepdims=True) / parameter.shape[-1]


def scatter_of(data: Group, ridge: float) -> Floats:
    return data.size * data.covariance + ridge * np.eye(len(data.mean))


def draw_conjugate(
    data: Group, df: float, ridge: float, draws: int, rng: np.random.Generator
) -> Regression:
    """Draw the regression of the last column on the others, under a conjugate prior.

    The coefficients' prior is flat, and the variance is the residual sum of squares over χ² on
    `df`.
    """
    root = np.linalg.cholesky(scatter_of(data, ridge))
    sd = root[-1, -1] / np.sqrt(chi_squares(state_from(rng), df, draws))
    noise = sd * standard_normals(rng, len(data.mean), draws)
    slopes = np.linalg.inv(root[:-1, :-1].T) @ (root[-1, :-1, None] + noise[1:])
    return Regression.from_centred(data.mean[-1] + noise[0] / np.sqrt(data.size), slopes, sd, data)


def given_first(later: Sequence[Regression]) -> GivenFirst:
    """Work out each visit's distribution given the first, from the `later` regressions."""
    visits, draws = len(later) + 1, len(later[0].sd)
    # loadings[j, k] is the effect on visit j of a unit change at visit k.
    loadings = np.zeros((visits, visits, draws))
    loadings[0, 0] = 1
    for visit, regression in enumerate(later, start=1):
        loadings[visit] = np.einsum("kd,kld->ld", regression.slopes, loadings[:visit])
        loadings[visit, visit] = 1
    intercepts = np.array([regression.intercept for regression in later])
    sds = np.array([regression.sd for regression in later])
    offset = (loadings[:, 1:] * intercepts).sum(axis=1)
    return GivenFirst(offset, loadings[:, 0], ((loadings[:, 1:] * sds) ** 2).sum(axis=1))


def sequence_deviance(regressions: Sequence[Regression], y: Floats) -> Floats:
    return np.sum([r.deviance(seen_at(y, len(r.slopes))) for r in regressions], axis=0)


def sequence_log_likelihood(regressions: Sequence[Regression], y: Floats) -> Floats:
    total = np.zeros((len(y), len(regressions[0].sd)))
    for regression in regressions:
        seen = ~np.isnan(y[:, len(regression.slopes)])
        total[seen] += regression.log_likelihood(y[seen])
    return total


def simulate_visits(first: Floats, later: Sequence[Regression], rng: np.random.Generator) -> Floats:
    """Simulate every visit of one subject for each draw, by visit and draw."""
    y = np.empty((len(later) + 1, len(first)))
    y[0] = first
    for visit, regression in enumerate(later, start=1):
        y[visit] = regression.simulate(y, rng)
    return y


def named_parameters(later: Sequence[Regression]) -> dict[str, Floats]:
    """Return the regressions' draws by name, with the visits numbered from 1."""
    named = {}
    for visit, regression in enumerate(later, start=2):
        named[f"intercept_{visit}"] = regression.intercept
        named[f"sd_{visit}"] = regression.sd
        for earlier, slope in enumerate(regression.slopes, start=1):
            named[f"slope_{visit}_on_{earlier}"] = slope
    return named


@kernel
def _deviance(
    size: float, mean: Floats, covariance: Floats, intercept: Floats, slopes: Floats, sd: Floats
) -> Floats:
    last, draws = slopes.shape
    offset = np.empty(draws)
    spread = np.full(draws, covariance[last, last])
    for d in range(draws):
        offset[d] = mean[last] - intercept[d]
    for j in range(last):
        for d in range(draws):
            offset[d] -= mean[j] * slopes[j, d]
            spread[d] += slopes[j, d] * (covariance[j, j] * slopes[j, d] - 2 * covariance[last, j])
        for k in range(j):
            for d in range(draws):
                spread[d] += 2 * covariance[j, k] * slopes[j, d] * slopes[k, d]
    for d in range(draws):
        variance = sd[d] * sd[d]
        spread[d] = size * ((spread[d] + offset[d] ** 2) / variance + log(2 * np.pi * variance))
    return spread
