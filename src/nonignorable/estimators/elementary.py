"""This module computes log, exp, sine and cosine to about 14 digits, in forms that vectorise.

A call to the C library would keep a loop from running on several values at once.
"""

import math
from typing import Any

import numpy as np

from nonignorable.estimators.jit import kernel, reinterpreted

_LOG = tuple(2 / (2 * k + 1) for k in range(9))[::-1]
_EXP = tuple(1 / math.factorial(k) for k in range(12))[::-1]
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(10))[::-1]
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in range(10))[::-1]
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_LOG_2 = math.log(2)


@kernel
def log(x: float) -> float:
    """Return the natural logarithm of a positive x."""
    exponent = (reinterpreted(x) - _ROOT_HALF_BITS) >> 52
    mantissa = reinterpreted(reinterpreted(x) - (exponent << 52))
    s = (mantissa - 1) / (mantissa + 1)
    return np.int32(exponent) * _LOG_2 + s * _polynomial(_LOG, s * s)


@kernel
def exp(x: float) -> float:
    """Return the exponential of x, once x is held within ±700."""
    x = min(max(x, -700.0), 700.0)
    twos = np.floor(x * (1 / _LOG_2) + 0.5)
    return _polynomial(_EXP, x - twos * _LOG_2) * reinterpreted(
        np.int64(np.int32(twos) + 1023) << 52
    )


@kernel
def point_on_circle(u: float) -> tuple[float, float]:
    """Return the cosine and sine of 2π(u − ½), for u between 0 and 1."""
    half = (u - 0.5) * np.pi
    sine = half * _polynomial(_SINE, half * half)
    cosine = _polynomial(_COSINE, half * half)
    return 1 - 2 * sine * sine, 2 * sine * cosine


@kernel
def _polynomial(coefficients: Any, x: float) -> float:
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total
