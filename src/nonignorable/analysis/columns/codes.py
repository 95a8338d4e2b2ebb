"""This module finds numbers, such as 999 or −1, that seem to stand for a missing value."""

import re

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers

#: This matches the usual codes, such as 9, 98, 9997, 888, 999.9, −1 and −99.
_CODE = re.compile(r"-?(9+[5-9]?|99+\d|8+|7+|66+)(\.9*[7-9])?|-[1-6]|-10+")
_MOST_CODES = 8
_DIFFERENCE = re.compile(r"change|chg|cfb|diff|delta|gain", re.IGNORECASE)


def suspected_codes(values: Floats, name: str = "") -> list[float]:
    """Find the values at either end that are spelt like codes, and do not continue the rest."""
    values = values[~np.isnan(values)]
    # Sorting is slow, and most columns end in values that no code has.
    ends = (values.min(initial=np.inf), values.max(initial=-np.inf))
    if not (any(map(is_spelt_like_a_code, ends)) or (ends[0] < 0 and ends[0] % 1 == 0)):
        return []
    distinct, counts = np.unique(values, return_counts=True)
    low = _run_of_codes(distinct)
    high = _run_of_codes(distinct[::-1])
    if len(distinct) - low - high < 3:
        return []
    others = distinct[low : len(distinct) - high]
    far = max(np.ptp(others) / 2, 2 * np.diff(others).max())
    is_full_scale = len(others) <= 11 and (np.diff(others) == 1).all()
    suspect = np.zeros(len(distinct), dtype=bool)
    for k in range(low):
        suspect[: k + 1] |= distinct[k + 1] - distinct[k] > far
    for k in range(len(distinct) - high, len(distinct)):
        gap = distinct[k] - distinct[k - 1]
        if _continues_a_count(distinct, counts, k):
            continue
        # A scale on which every point is used ends where one is not, as 1 to 5 does before 7.
        suspect[k:] |= gap > far or (is_full_scale and gap > 1 and counts[k:].sum() >= 5)
    # One 9 or 88 may well be an outlier, and one 999 hardly.
    if counts[suspect].sum() < 2:
        suspect &= np.abs(distinct) >= 99
    negative = distinct[distinct < 0]
    if 0 < len(negative) <= min(_MOST_CODES, len(distinct) - 3) and not (negative % 1).any():
        suspect[: len(negative)] |= not _runs_through_zero(
            distinct[~suspect], counts[~suspect], name
        )
    return distinct[suspect].tolist()


def _continues_a_count(distinct: Floats, counts: Integers, k: int) -> bool:
    """Say whether the value at `k` is in the thin tail of a count, such as of children.

    The values before it are then rare and growing rarer, and it is no commoner than they. A rating
    seldom ends so, unless the sample is large enough to make a gap in its tail unlikely.
    """
    if (
        k < 4
        or distinct[0] not in (0, 1)
        or distinct[k] - distinct[k - 1] > 3
        or (distinct % 1).any()
    ):
        return False
    before, last, own = counts[k - 2 : k + 1]
    is_thin = last <= counts.max() / 5 and max(last, own) <= before + 2
    return bool(is_thin and (last**2 <= 6 * before or (distinct[0] == 0 and k >= 6)))


def _runs_through_zero(distinct: Floats, counts: Integers, name: str) -> bool:
    """Say whether a few negative whole numbers are the lower end of a scale, as in a change score.

    They then lie on its steps, none is much commoner than the next two up, and unless the scale is
    short they are no commoner than their mirror images above zero.
    """
    below = distinct < 0
    if not below.any() or np.array_equal(distinct, -distinct[::-1]):
        return True
    if (distinct % 1).any() or distinct[-1] > 1e15:
        return False
    step = np.gcd.reduce(distinct[~below].astype(int))
    depth = -distinct[0]
    count_of = dict(zip(distinct, counts, strict=True))
    above = [max(count_of.get(v + k * step, 0) for k in (1, 2)) for v in distinct[below]]
    heaped = (distinct[below] % step).any() or (counts[below] > 3 * np.array(above) + 3).any()
    mirrored = counts[(distinct > 0) & (distinct <= depth)].sum()
    tapers = distinct[-1] <= 3 * depth or (mirrored and counts[below].sum() <= 1.5 * mirrored + 1)
    # One negative value is a code, unless it is all but absent or the column is a difference.
    is_stray = counts[below].sum() <= min(2, counts.sum() / 100)
    return not heaped and bool(
        _DIFFERENCE.search(name) or (tapers and (below.sum() > 1 or is_stray))
    )


def is_spelt_like_a_code(value: float) -> bool:
    return _CODE.fullmatch(f"{value:.7g}") is not None


def _run_of_codes(ordered: Floats) -> int:
    plain = (k for k, value in enumerate(ordered) if not is_spelt_like_a_code(value))
    return next(plain, len(ordered))
