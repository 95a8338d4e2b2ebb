"""Numbers that seem to stand for a missing value."""

import re

import numpy as np

from nonignorable.arrays import Floats

#: Such as 9, 98, 9997, 888, 999.9, −1 and −99.
_CODE = re.compile(r"-?(9+[5-9]?|8+|7+|66+)(\.9*[7-9])?|-[1-6]")


def suspected_codes(values: Floats) -> list[float]:
    """Values that are spelt like codes and stand well apart from the rest, at either end."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    low, high = _run_of_codes(distinct), _run_of_codes(distinct[::-1])
    if len(distinct) - low - high < 3:
        return []
    others = distinct[low : len(distinct) - high]
    far = max(np.ptp(others) / 2, 2 * np.diff(others).max())
    suspect = np.zeros(len(distinct), dtype=bool)
    for k in range(low):
        alone_below_zero = distinct[k] < 0 <= distinct[k + 1] and distinct[k] <= -7
        suspect[: k + 1] |= distinct[k + 1] - distinct[k] > far or alone_below_zero
    for k in range(len(distinct) - high, len(distinct)):
        suspect[k:] |= distinct[k] - distinct[k - 1] > far
    # One 9 or 88 may well be an outlier, and one 999 hardly.
    if counts[suspect].sum() < 2:
        suspect &= np.abs(distinct) >= 99
    return distinct[suspect].tolist()


def is_spelt_like_a_code(value: float) -> bool:
    return _CODE.fullmatch(f"{value:.7g}") is not None


def _run_of_codes(ordered: Floats) -> int:
    plain = (k for k, value in enumerate(ordered) if not is_spelt_like_a_code(value))
    return next(plain, len(ordered))
