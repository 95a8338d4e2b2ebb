"""Whether the normal model fits well enough to be trusted under an assumption."""

import numpy as np
from scipy.special import fdtrc

from nonignorable.arrays import Floats

_SIGNIFICANT = 0.001
_Z = 3.29
_SKEWED = 0.5
#: A curve must also explain this share of the line's residual variance, however large the sample.
_CURVED = 0.01


def misfit(x: Floats, y: Floats, phi: float) -> str:
    """What is wrong, among respondents with proxy `x` and outcome `y`; empty if nothing is.

    At φ = 0 the model needs only Y to be linear in X. Above it, X must be linear in Y*, and a
    skewed proxy bends that regression long before a test of curvature can tell.
    """
    if phi == 0:
        return "the outcome is curved in the proxy" if _is_curved(x, y) else ""
    skewness = np.mean(((x - x.mean()) / x.std()) ** 3)
    if abs(skewness) > max(_SKEWED, _Z * np.sqrt(6 / len(x))):
        return "the proxy is skewed"
    return "the proxy is curved in the outcome" if _is_curved((1 - phi) * x + phi * y, x) else ""


def _is_curved(u: Floats, v: Floats) -> bool:
    """An F test of a cubic against a line."""
    powers = np.vander((u - u.mean()) / u.std(), 4, increasing=True)
    gram, cross = powers.T @ powers, powers.T @ v
    line, cubic = (v @ v - cross[:k] @ np.linalg.lstsq(gram[:k, :k], cross[:k])[0] for k in (2, 4))
    if line - cubic <= _CURVED * line:
        return False
    df = len(u) - 4
    return bool(fdtrc(2, df, (line - cubic) / 2 / (max(cubic, 1e-300) / df)) < _SIGNIFICANT)
