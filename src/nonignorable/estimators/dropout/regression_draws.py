"""Posterior draws of one normal regression, and of one whose coefficients the arms share.

When the arms disagree, the fit can follow any one of them and leave the others a huge SD. The
modes are far apart, so both samplers of the shared regression jump between them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.dropout.regressions import Regression, SdPrior, UniformSd
from nonignorable.estimators.dropout.sampling import (
    StudentT,
    draw_from_grid,
    proposals_for,
    run_chains,
)
from nonignorable.estimators.group import Group
from nonignorable.estimators.jit import kernel
from nonignorable.estimators.variates import (
    chi_squares,
    exp,
    log,
    normals,
    standard_normals,
    state_from,
)

#: A share of the largest variance below which a component's is rounding error.
_NEGLIGIBLE = 1e-15
Bounds = tuple[float, float]
UNBOUNDED = (-np.inf, np.inf)
_LEAST_ACCEPTANCE = 0.05


def least_squares(data: Group) -> tuple[Floats, Floats, Floats, float]:
    """Regress the last column on the principal components of the others.

    Returns their variances and axes, the slopes on them, and the residual sum of squares. A
    component that does not vary gets the slope 0.
    """
    if len(data.mean) == 1:
        return np.empty(0), np.empty((0, 0)), np.empty(0), float(data.size * data.covariance[0, 0])
    variances, axes = np.linalg.eigh(data.covariance[:-1, :-1])
    variances[variances < _NEGLIGIBLE * variances[-1]] = 0
    covariances = data.covariance[-1, :-1] @ axes
    slopes = covariances / np.where(variances > 0, variances, np.inf)
    rss = data.size * (data.covariance[-1, -1] - slopes @ covariances)
    return variances, axes, slopes, max(rss, 0.0)


def draw_regression(
    data: Group,
    coefficient_sd: float,
    sd_prior: SdPrior,
    draws: int,
    rng: np.random.Generator,
    scale_free: bool = False,
) -> Regression:
    """Regress the last column on the others, centred. Any number of rows will do, even none.

    The SD is drawn with the coefficients integrated out, and then the coefficients given it.
    With `scale_free`, the prior has a further power of 1/SD for each slope.
    """
    variances, axes, slopes, rss = least_squares(data)
    # In these coordinates the coefficients are independent, in the prior and in the data.
    fitted = np.array([data.mean[-1], *slopes])
    information = data.size * np.array([1.0, *variances])
    power = data.size + len(slopes) if scale_free else data.size

    def log_density(log_sd: Floats) -> Floats:
        misfit = _misfit(log_sd, rss, fitted, information, float(coefficient_sd))
        return sd_prior.log_density(log_sd) - power * log_sd - misfit / 2

    state = state_from(rng)
    sd = np.exp(draw_from_grid(log_density, *sd_prior.log_range, draws, state))
    drawn = _coefficients(sd, fitted, information, float(coefficient_sd), state)
    return Regression.from_centred(drawn[0], axes @ drawn[1:], sd, data)


@kernel
def _misfit(
    log_sd: Floats, rss: float, fitted: Floats, information: Floats, prior_sd: float
) -> Floats:
    """Give −2 log likelihood of each SD, with the coefficients integrated out, up to its power."""
    variance = np.empty(len(log_sd))
    misfit = np.empty(len(log_sd))
    for i in range(len(log_sd)):
        variance[i] = exp(2 * log_sd[i])
        misfit[i] = rss / variance[i]
    for k in range(len(fitted)):
        from_prior = prior_sd**2 * information[k]
        signal = information[k] * fitted[k] ** 2
        for i in range(len(log_sd)):
            total = variance[i] + from_prior
            misfit[i] += log(total) - 2 * log_sd[i] + signal / total
    return misfit


@kernel
def _coefficients(
    sd: Floats, fitted: Floats, information: Floats, prior_sd: float, state: Integers
) -> Floats:
    """Draw the independent coefficients, given each draw of the SD."""
    drawn = normals(state, len(fitted) * len(sd)).reshape(len(fitted), len(sd))
    for k in range(len(fitted)):
        row, arm_information, estimate = drawn[k], information[k], fitted[k]
        for d in range(len(sd)):
            root = 1 / np.sqrt(arm_information + (sd[d] / prior_sd) ** 2)
            row[d] = root * (root * arm_information * estimate + sd[d] * row[d])
    return drawn


class _Arms(NamedTuple):
    """Each arm's least squares fit.

    Arm a's sum of squares at b is rss[a] + (b − fitted[a])′ gram[a] (b − fitted[a]).
    """

    size: Floats
    gram: Floats
    fitted: Floats
    rss: Floats

    def sums_of_squares(self, coefficients: Floats) -> Floats:
        gaps = coefficients - self.fitted[:, :, None]
        return self.rss[:, None] + ((self.gram @ gaps) * gaps).sum(axis=1)


def draw_shared_regression(
    groups: Sequence[Group],
    share_intercept: bool,
    coefficient_sd: float,
    sd_prior: SdPrior,
    draws: int,
    rng: np.random.Generator,
    scale_free: bool = False,
    log_ratio: Bounds = UNBOUNDED,
) -> tuple[list[Regression], list[Floats]]:
    """Draw each arm's regression, and list any parameters that came from a Markov chain.

    Predictors are centred within arm, so a shared intercept equates the arms' mean outcomes.
    With `scale_free`, the arms' priors share a further power of 1/SD for each slope.
    `log_ratio` confines the log of the last arm's residual variance over the first's.
    """
    levels = 1 if share_intercept else len(groups)
    arms = _stack(groups, levels)
    if scale_free:
        arms = arms._replace(size=arms.size + (len(groups[0].mean) - 1) / len(groups))
    direct = None
    if len(groups) == 2 and share_intercept and isinstance(sd_prior, UniformSd):
        direct = _by_variance_ratio(arms, coefficient_sd, sd_prior, log_ratio, draws, rng)
    coefficients, sds = direct or _by_metropolis(
        arms, coefficient_sd, sd_prior, log_ratio, draws, rng
    )
    regressions = [
        Regression.from_centred(coefficients[arm % levels], coefficients[levels:], sds[arm], group)
        for arm, group in enumerate(groups)
    ]
    return regressions, [] if direct else [*coefficients, *sds]


def _stack(groups: Sequence[Group], levels: int) -> _Arms:
    width = levels + len(groups[0].mean) - 1
    gram = np.zeros((len(groups), width, width))
    fitted = np.zeros((len(groups), width))
    rss = np.empty(len(groups))
    for arm, group in enumerate(groups):
        level = arm % levels
        gram[arm, level, level], fitted[arm, level] = group.size, group.mean[-1]
        gram[arm, levels:, levels:] = group.size * group.covariance[:-1, :-1]
        _, axes, slopes, rss[arm] = least_squares(group)
        fitted[arm, levels:] = axes @ slopes
    return _Arms(np.array([group.size for group in groups]), gram, fitted, rss)


def _by_variance_ratio(
    arms: _Arms,
    coefficient_sd: float,
    sd_prior: UniformSd,
    bounds: Bounds,
    draws: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats] | None:
    """Draw directly under flat priors, and restore the real ones by rejection.

    Gives None when the priors are too tight for that to be quick.
    """
    # A basis in which arm 1's cross-products are the identity and arm 2's are diagonal.
    whiten = np.linalg.inv(np.linalg.cholesky(arms.gram[0]))
    eigenvalues, rotation = np.linalg.eigh(whiten @ arms.gram[1] @ whiten.T)
    basis = whiten.T @ rotation
    gap = np.linalg.solve(basis, arms.fitted[1] - arms.fitted[0])[:, None]
    df = arms.size.sum() - len(gap) - 2

    def given(ratio: Floats) -> tuple[Floats, Floats]:
        precision = 1 + eigenvalues[:, None] / ratio
        rss = arms.rss[0] + arms.rss[1] / ratio + ((1 - 1 / precision) * gap**2).sum(axis=0)
        return precision, rss

    def log_density(log_ratio: Floats) -> Floats:
        precision, rss = given(np.exp(log_ratio))
        return -((arms.size[1] - 1) * log_ratio + np.log(precision).sum(0) + df * np.log(rss)) / 2

    accepted = np.empty((len(gap) + 2, 0))
    state = state_from(rng)
    while accepted.shape[1] < draws:
        batch = draws + draws // 16
        ratio = np.exp(
            draw_from_grid(log_density, max(bounds[0], -20), min(bounds[1], 20), batch, state)
        )
        precision, rss = given(ratio)
        variance = rss / chi_squares(state, df, batch)
        noise = np.sqrt(variance / precision) * standard_normals(rng, *precision.shape)
        coefficients = arms.fitted[0][:, None] + basis @ ((1 - 1 / precision) * gap + noise)
        sds = np.sqrt([variance, variance * ratio])
        penalty = (coefficients**2).sum(axis=0) / (2 * coefficient_sd**2)
        keep = (penalty < rng.standard_exponential(batch)) & (sds.max(axis=0) <= sd_prior.upper)
        if keep.mean() < _LEAST_ACCEPTANCE:
            return None
        accepted = np.hstack([accepted, np.vstack([coefficients, sds]).compress(keep, axis=1)])
    return accepted[:-2, :draws], accepted[-2:, :draws]


def _by_metropolis(
    arms: _Arms,
    coefficient_sd: float,
    sd_prior: SdPrior,
    bounds: Bounds,
    draws: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Propose coefficients from a t at one of the modes, and SDs from their likelihood."""

    def log_marginal(coefficients: Floats, squares: Floats) -> Floats:
        return (
            -((coefficients**2).sum(axis=0) / coefficient_sd**2 + arms.size @ np.log(squares)) / 2
        )

    modes = [_climb(arms, start, coefficient_sd) for start in _starting_weights(arms)]
    peaks = np.array([mode.mode for mode in modes]).T
    log_mass = log_marginal(peaks, arms.sums_of_squares(peaks))
    log_mass -= [np.log(np.diag(mode.root)).sum() for mode in modes]
    shares = np.exp(log_mass - log_mass.max()) + 0.05
    shares /= shares.sum()

    counts = rng.multinomial(proposals_for(draws), shares)
    coefficients = np.hstack([mode.draw(k, rng) for mode, k in zip(modes, counts, strict=True)])
    coefficients = rng.permutation(coefficients, axis=1)
    squares = arms.sums_of_squares(coefficients)
    sds = np.sqrt(squares / rng.chisquare(arms.size[:, None], squares.shape))
    by_mode = np.log(shares)[:, None] + [mode.log_density(coefficients) for mode in modes]
    log_target = log_marginal(coefficients, squares) + sd_prior.log_density(np.log(sds)).sum(axis=0)
    log_ratio = 2 * np.log(sds[-1] / sds[0])
    log_target[(log_ratio < bounds[0]) | (log_ratio > bounds[1])] = -np.inf
    kept = run_chains(log_target - np.logaddexp.reduce(by_mode), rng)
    return coefficients[:, kept], sds[:, kept]


def _starting_weights(arms: _Arms) -> list[Floats]:
    """Return the arms' weights from which modes are sought: all together, and each nearly alone."""
    precisions = arms.size / arms.rss
    return [
        precisions,
        *(precisions * np.maximum(alone, 1e-4) for alone in np.eye(len(precisions))),
    ]


def _climb(arms: _Arms, weights: Floats, coefficient_sd: float) -> StudentT:
    """Climb to the nearest mode by reweighted least squares, and return a t proposal there."""
    prior = np.eye(arms.fitted.shape[1]) / coefficient_sd**2
    pulls = np.einsum("aij,aj->ai", arms.gram, arms.fitted)
    for _ in range(200):
        precision = prior + np.tensordot(weights, arms.gram, 1)
        mode = np.linalg.solve(precision, weights @ pulls)
        previous = weights
        weights = arms.size / arms.sums_of_squares(mode[:, None])[:, 0]
        if np.abs(weights / previous - 1).max() < 1e-4:
            break
    return StudentT(mode, np.linalg.cholesky(precision))
