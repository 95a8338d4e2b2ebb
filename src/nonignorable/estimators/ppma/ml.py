"""Maximum likelihood under the normal proxy pattern-mixture model (Little 1994)."""

from nonignorable.arrays import Floats
from nonignorable.estimators.ppma.moments import ProxyMoments


def adjustment_slope(moments: ProxyMoments, phi: float) -> Floats:
    """g: how far the mean of Y moves for each unit that nonresponse moves the mean of X."""
    return ((1 - phi) * moments.cov_xy + phi * moments.var_y) / (
        (1 - phi) * moments.var_x + phi * moments.cov_xy
    )


def adjusted_mean(moments: ProxyMoments, slope: Floats) -> Floats:
    return moments.mean_y + slope * moments.proxy_shift


def ml_mean(moments: ProxyMoments, phi: float) -> Floats:
    return adjusted_mean(moments, adjustment_slope(moments, phi))


def ml_variance(moments: ProxyMoments, phi: float) -> Floats:
    """The variance of Y over all units, respondents or not."""
    share = moments.m / (moments.r + moments.m)
    gap = moments.mean_x_missing - moments.mean_x
    extra_var_x = share * (moments.var_x_missing - moments.var_x + (1 - share) * gap**2)
    return moments.var_y + adjustment_slope(moments, phi) ** 2 * extra_var_x


def ml_population_mean(moments: ProxyMoments, phi: float) -> Floats:
    """The mean when the second group of `moments` is a whole population, not its nonrespondents."""
    shift = moments.mean_x_missing - moments.mean_x
    return moments.mean_y + adjustment_slope(moments, phi) * shift
