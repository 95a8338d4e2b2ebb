"""Refusing a row of sums or means, which would pass for a record."""

from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import pandas as pd

from nonignorable.errors import InputError
from nonignorable.files.numerals import numbers_in
from nonignorable.names import fold, listed, mentioned_columns

#: A total may stand anywhere, and the other statistics only among the last rows.
_TOTAL = r"(?i)(.+ )?(sub ?)?totals?( ?[:(].*)?"
_STATISTIC = r"(?i)(totals?\b.*|(sum|mean|average|median|sd|std.{0,5}|min|max)( ?[:(].*)?)"
_LAST_ROWS = 10
_LEAST_ABOVE = 5


def refuse_summary_rows(frame: pd.DataFrame, wanted: Sequence[str]) -> None:
    """`frame` holds text, with decimal points."""
    unit = str(frame.index.name).capitalize()
    # A row's label is the first of its cells that is filled.
    labels = frame.iloc[:, 0]
    for _, column in frame.iloc[:, 1:4].items():
        labels = labels.where(labels != "", column)
    last = labels[-_LAST_ROWS:]
    named = pd.concat([labels[labels.str.fullmatch(_TOTAL)], last[last.str.fullmatch(_STATISTIC)]])
    # A label that recurs is a category, such as a kind of measurement.
    counts = labels[labels.isin(named)].value_counts()
    if found := {k: text for k, text in named.items() if counts[text] == 1 or "sub" in fold(text)}:
        first, *others = sorted(found)
        raise InputError(
            f"{unit} {first} is labelled {found[first]!r}, so it seems to be a summary and not a "
            f"record. Remove it{f', and likewise {listed(others)}' if others else ''}."
        )
    # By row that may yet be a summary: for each of its numbers, the result of `_summarises`.
    found_in: dict[int, list[float | None]] = {k: [] for k in range(len(frame))[-_LAST_ROWS:]}
    for text in mentioned_columns(frame, wanted):
        values = numbers_in(text) if found_in else np.empty(0)
        for row, cells in found_in.items():
            cells += [_summarises(text.iloc[row], values[:row])] if np.isfinite(values[row]) else []
        # One cell may be a label that is a number, such as the next id.
        found_in = {row: cells for row, cells in found_in.items() if cells.count(None) < 2}
    for row, cells in found_in.items():
        chances = [chance for chance in cells if chance is not None]
        if len(chances) >= max(min(len(cells), 2), 1) and np.prod(chances) < 1e-4:
            raise InputError(
                f"{unit} {frame.index[row]} holds the sums or means of the rows above, so it seems "
                "to be a summary and not a record. Remove it."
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
