"""This module tests whether the normal model fits well enough to be trusted under an assumption."""

import numpy as np
from scipy.special import fdtrc

from nonignorable.estimators import shape
from nonignorable.estimators.arrays import Floats

_SIGNIFICANT = 0.001
_SKEWED = 0.5
#: A curve must also explain this share of the line's residual variance, however large the sample.
_CURVED = 0.01
_HEAPED, _LONG_TAIL, _SHORT_SCALE = 0.2, 1.0, 11


def misfit(x: Floats, y: Floats, frequencies: Floats, phi: float) -> str:
    """Say what is wrong with the model of respondents' proxy `x` and outcome `y`, or return "".

    At φ = 0 the model needs only Y to be linear in X. Above it, X must be linear in Y*, and a
    skewed proxy bends that regression long before a test of curvature can tell.
    """
    if phi == 0:
        return "the outcome is not linear in the proxy" if _is_curved(x, y, frequencies) else ""
    if is_skewed(x, frequencies):
        return "the proxy is skewed"
    curved = _is_curved((1 - phi) * x + phi * y, x, frequencies)
    return "the proxy is not linear in the outcome" if curved else ""


def is_skewed(x: Floats, frequencies: Floats) -> bool:
    return shape.is_skewed(x, frequencies, _SKEWED)


def _is_curved(u: Floats, v: Floats, frequencies: Floats) -> bool:
    """Say whether a cubic in `u` predicts `v` clearly better than a line does, by an F test."""
    powers = np.vander(_standardised(u, frequencies), 4, increasing=True)
    weighted = powers.T * frequencies
    total = frequencies @ v**2
    gram, cross = weighted @ powers, weighted @ v
    line, cubic = (total - cross[:k] @ np.linalg.lstsq(gram[:k, :k], cross[:k])[0] for k in (2, 4))
    if line - cubic <= _CURVED * line:
        return False
    df = frequencies.sum() - 4
    return bool(fdtrc(2, df, (line - cubic) / 2 / (max(cubic, 1e-300) / df)) < _SIGNIFICANT)


def _standardised(values: Floats, frequencies: Floats) -> Floats:
    centred = values - np.average(values, weights=frequencies)
    return centred / np.sqrt(np.average(centred**2, weights=frequencies))


def heap_before_a_tail(y: Floats, frequencies: Floats) -> tuple[float, float] | None:
    """Find a value at one end that many share, such as spending of 0, with a long tail beyond it.

    Give the value and its share. A short scale has no such tail, nor has a top-coded ratio.
    """
    skewness = shape.skewness(y, frequencies)
    end = y.min() if skewness > 0 else y.max()
    share = float(np.average(y == end, weights=frequencies))
    is_heaped = share > _HEAPED and abs(skewness) > _LONG_TAIL and len(np.unique(y)) > _SHORT_SCALE
    return (float(end), share) if is_heaped else None
