"""Refusing a closing row of sums or means, which would pass for a record."""

import re
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import pandas as pd

from nonignorable.errors import InputError
from nonignorable.names import fold, mentioned_columns
from nonignorable.numerals import numbers_in

_LABEL = re.compile(r"((grand |sub ?)?totals?\b.*|(sum|mean|average|median)( ?[:(].*)?)")
_LAST_ROWS = 10
_LEAST_ABOVE = 5


def refuse_summary_rows(frame: pd.DataFrame, wanted: Sequence[str]) -> None:
    """`frame` holds text, with decimal points."""
    texts = mentioned_columns(frame, wanted)
    numbers = [numbers_in(text) for text in texts]
    for row in range(max(len(frame) - _LAST_ROWS, 0), len(frame)):
        where = f"{str(frame.index.name).capitalize()} {frame.index[row]}"
        position, label = next((k, cell) for k, cell in enumerate(frame.iloc[row]) if cell)
        if _LABEL.fullmatch(fold(label)) and (frame.iloc[:, position] == label).sum() == 1:
            raise InputError(
                f"{where} is labelled {label!r}, so it seems to be a summary and not a record. "
                "Remove it."
            )
        cells = [
            _summarises(text.iloc[row], values[:row])
            for text, values in zip(texts, numbers, strict=True)
            if np.isfinite(values[row])
        ]
        chances = [chance for chance in cells if chance is not None]
        # One cell may be a label that is a number, such as the next id.
        if len(chances) >= max(len(cells) - 1, min(len(cells), 2), 1) and np.prod(chances) < 1e-4:
            raise InputError(
                f"{where} holds the sums or means of the rows above, so it seems to be a summary "
                "and not a record. Remove it."
            )


@np.errstate(all="ignore")
def _summarises(cell: str, above: np.ndarray) -> float | None:
    """None unless `cell` is the sum or mean of `above`; then, the chance of that by accident."""
    above = above[np.isfinite(above)]
    if np.count_nonzero(above) < _LEAST_ABOVE or not above.std():
        return None
    value, digit = float(cell), 10.0 ** int(Decimal(cell).as_tuple().exponent)
    tolerance = max(digit / 2, 1e-9 * abs(value))
    chance = min(tolerance / above.std(), 1)
    if abs(value - above.sum()) <= tolerance:
        return chance if above.min() <= value <= above.max() else chance * 1e-4
    return chance if abs(value - above.mean()) <= tolerance else None
