"""Exponential tilting: the nonrespondents as the respondents, reweighted.

Let U = (1 − φ) X + φ Y. If the log odds of response are linear in g(U), the nonrespondents are the
respondents weighted by exp(b g(U)). The proxy X is known for everyone, so its mean gives b. The
data say little about g, so there are two tilts: by the normal score of U, and by U itself.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.linear import combined
from nonignorable.estimators.shape import normal_scores

#: The sizes of b that are tried in turn, per SD of g. A steeper tilt would rest on a few rows.
_STEEPNESS = np.array([0.03, 0.1, 0.25, 0.5, 0.9, 1.4, 1.9, 2.5])


class Respondents(NamedTuple):
    """The respondents' covariates and outcome, each with a weighted mean of 0 and SD of 1."""

    z: Floats
    y: Floats
    weights: Floats
    #: The covariance matrix of `z`.
    covariance: Floats


class Tilt(NamedTuple):
    """What one tilt says of the nonrespondents."""

    mean: float
    #: How far that mean moves with their mean of the proxy, and the variance of Y − slope × X.
    slope: float
    unexplained: float
    #: How far it moves with the logarithm of each respondent's weight, the proxy being refitted.
    influence: Floats
    #: Whether any tilt gives the respondents the nonrespondents' mean of the proxy.
    is_reached: bool


def tilts(seen: Respondents, unseen_mean: Floats, phi: float) -> tuple[Tilt, Tilt]:
    """Tilt by U's normal score, and by U, towards the nonrespondents' mean of the covariates."""
    shares = seen.weights / seen.weights.sum()
    slopes = np.linalg.solve(seen.covariance, (shares * seen.y) @ seen.z)
    correlation = np.sqrt(slopes @ seen.covariance @ slopes)
    slopes /= correlation
    x = combined(seen.z, slopes)
    u = (1 - phi) * x + phi * seen.y
    residuals = seen.y - correlation * x
    # The proxy is kept at the outcome's SD, so a row also moves its scale.
    rescaling = (seen.y**2 - x**2) / 2 - x * residuals / correlation

    def tilted_by(g: Floats) -> Tilt:
        g = g - shares @ g
        g /= np.sqrt(shares @ g**2)
        b, is_reached = _steepness(g, x, shares, float(unseen_mean @ slopes))
        chances = _tilted(shares, g, b)
        # Where no tilt is steep enough, the proxy's mean may have ceased to move with b.
        at = chances if is_reached else shares
        lever = at * (g - at @ g)
        slope = (lever @ seen.y) / (lever @ x)
        errors = seen.y - slope * x
        errors -= chances @ errors
        # The proxy's slopes enter its two means, and U. Here g is taken to be linear in U.
        through_u = b * (1 - phi) / np.sqrt(shares @ u**2) * errors
        by_slopes = slope * unseen_mean + (chances * (through_u - slope)) @ seen.z
        refitting = seen.z @ np.linalg.solve(seen.covariance, by_slopes) * residuals / correlation
        refitting += (by_slopes @ slopes) * rescaling
        # As in a jackknife, a row that carries much of the weight counts for more.
        direct = chances * errors / np.maximum(1 - chances, 1e-9)
        influence = direct + shares * refitting
        return Tilt(float(chances @ seen.y), slope, chances @ errors**2, influence, is_reached)

    return tilted_by(normal_scores(u, seen.weights)), tilted_by(u)


def overall_mean(
    tilt: Tilt, y: Floats, unseen_x: Floats, weights: Floats
) -> tuple[float, Floats, float]:
    """Give the mean of all rows, each row's influence, and the variance due to nonresponse.

    `unseen_x` has the nonrespondents' proxies about their mean. `weights` are frequencies, with the
    respondents' first.
    """
    r, shares = len(y), weights / weights.sum()
    unseen = shares[r:].sum()
    mean = shares[:r] @ y + unseen * tilt.mean
    influence = shares * (np.append(y, tilt.mean + tilt.slope * unseen_x) - mean)
    influence[:r] += unseen * tilt.influence
    of_unseen_mean = (tilt.influence**2 / weights[:r]).sum() + tilt.unexplained / weights[r:].sum()
    return float(mean), influence, float(unseen**2 * of_unseen_mean)


def _steepness(g: Floats, x: Floats, shares: Floats, target: float) -> tuple[float, bool]:
    """Find the b nearest 0 at which the mean of x is `target` or, failing that, comes closest."""

    def excess(b: float) -> float:
        return float(_tilted(shares, g, b) @ x) - target

    tried = {0.0: (start := excess(0.0))}
    for b in np.copysign(_STEEPNESS, -start * (shares @ (g * x))).tolist():
        if (found := excess(b)) * start <= 0:
            return brentq(excess, [*tried][-1], b, xtol=1e-10), True
        tried[b] = abs(found)
    return min(tried, key=lambda b: abs(tried[b])), False


def _tilted(shares: Floats, g: Floats, b: float) -> Floats:
    logs = b * g
    weights = shares * np.exp(logs - logs.max())
    return weights / weights.sum()
