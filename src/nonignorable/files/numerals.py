"""This module reads numbers as the decimals that they were written as."""

import contextlib

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nonignorable.estimators.arrays import Floats
from nonignorable.names import NUMBER


def numbers_in(text: pd.Series) -> Floats:
    """Parse text as numbers, with NaN for any cell that is not one."""
    # A cast is much faster than a match, so it is tried first: of every cell, then of those filled.
    cells = pa.array(text)
    with contextlib.suppress(pa.ArrowInvalid):
        if np.isfinite(values := _cast(cells)).all():
            return values
    with contextlib.suppress(pa.ArrowInvalid):
        filled = pc.if_else(pc.equal(cells, ""), None, cells)
        if np.isfinite(values := _cast(filled)).sum() == len(filled) - filled.null_count:
            return values
    return _cast(pa.array(text.where(text.str.fullmatch(NUMBER))))


def _cast(cells: pa.Array) -> Floats:
    return np.asarray(pc.cast(cells, pa.float64()))


def as_decimals(values: Floats, precision: float) -> Floats:
    """Give the shortest decimals that are stored as `values`, at this relative precision."""
    distinct, places = np.unique(values, return_inverse=True)
    decimals = distinct.copy()
    unsettled = np.flatnonzero(np.isfinite(distinct) & (distinct != np.round(distinct)))
    for digits in range(1, 16):
        stored = distinct[unsettled]
        rounded = to_digits_of(stored, stored, digits)
        near = np.abs(rounded - stored) <= precision * np.abs(stored)
        decimals[unsettled[near]] = rounded[near]
        unsettled = unsettled[~near]
    return decimals[places]


@np.errstate(all="ignore")
def to_digits_of(values: Floats, sizes: Floats, digits: int) -> Floats:
    """Round each value at the place of that significant digit of its size, or at a whole number."""
    scale = 10.0 ** np.maximum(digits - 1 - np.floor(np.log10(np.abs(sizes))), 0)
    return np.where(np.isfinite(scale), np.round(values * scale) / scale, values)


def from_single_precision(values: np.ndarray) -> Floats:
    """Give the decimals that single-precision values stand for: 3.3, and not 3.2999999523."""
    return pa.array(values.astype(np.float32)).cast(pa.string()).cast(pa.float64()).to_numpy()


@np.errstate(all="ignore")
def without_binary_noise(values: Floats) -> Floats:
    """Give the decimals if every value was once in single precision, and has since been widened."""
    for some in (values[:100], values):
        fractions = some[some % 1 > 0]
        if not np.allclose(fractions, fractions.astype(np.float32), 1e-14, 0):
            return values
    return (
        np.where(values % 1 > 0, from_single_precision(values), values)
        if len(fractions)
        else values
    )
