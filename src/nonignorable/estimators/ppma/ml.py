"""This module fits the normal proxy pattern-mixture model by maximum likelihood (Little 1994)."""

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.ppma.moments import ProxyMoments


def adjustment_slope(moments: ProxyMoments, phi: float) -> Floats:
    """Return g, how far the mean of Y moves for each unit that nonresponse moves the mean of X."""
    return ((1 - phi) * moments.cov_xy + phi * moments.var_y) / (
        (1 - phi) * moments.var_x + phi * moments.cov_xy
    )


def adjusted_mean(moments: ProxyMoments, slope: Floats) -> Floats:
    return moments.mean_y + slope * moments.proxy_shift


def ml_mean(moments: ProxyMoments, phi: float) -> Floats:
    return adjusted_mean(moments, adjustment_slope(moments, phi))


def unexplained_variance(moments: ProxyMoments, phi: float) -> Floats:
    """Return the variance of Y − gX, which the model makes the same in both patterns."""
    slope = adjustment_slope(moments, phi)
    return moments.var_y - 2 * slope * moments.cov_xy + slope**2 * moments.var_x


def ml_second_mean(moments: ProxyMoments, phi: float) -> Floats:
    """Return the mean of Y in the second group of `moments`: nonrespondents, or a population."""
    shift = moments.mean_x_missing - moments.mean_x
    return moments.mean_y + adjustment_slope(moments, phi) * shift
