"""This module refuses a row of sums or means, which would otherwise pass for a record."""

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
#: A row is a summary if it matches the sums or means to more digits than this, over all its cells.
_DIGITS_BY_ACCIDENT = 4


def refuse_summary_rows(frame: pd.DataFrame, wanted: Sequence[str]) -> None:
    """Refuse a row that summarises the others. `frame` holds text, with decimal points."""
    _refuse_by_label(frame)
    _refuse_by_values(frame, wanted)


def _refuse_by_label(frame: pd.DataFrame) -> None:
    """Refuse a row that is labelled as a total or, near the end, as another statistic."""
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


def _refuse_by_values(frame: pd.DataFrame, wanted: Sequence[str]) -> None:
    """Refuse one of the last rows if its numbers are the sums or means of the rows above it."""
    # Each row that may yet be a summary has an entry for each of its numbers so far.
    suspects: dict[int, list[float | None]] = {row: [] for row in range(len(frame))[-_LAST_ROWS:]}
    for text in mentioned_columns(frame, wanted):
        if not suspects:
            return
        values = numbers_in(text)
        for row, matches in suspects.items():
            if np.isfinite(values[row]):
                matches.append(_matching_digits(text.iloc[row], values[:row]))
        # One number that matches nothing may be a label, such as the next id.
        suspects = {row: matches for row, matches in suspects.items() if matches.count(None) < 2}
    for row, matches in suspects.items():
        digits = [count for count in matches if count is not None]
        if len(digits) >= min(len(matches), 2) and sum(digits) > _DIGITS_BY_ACCIDENT:
            raise InputError(
                f"{str(frame.index.name).capitalize()} {frame.index[row]} holds the sums or means "
                "of the rows above, so it seems to be a summary and not a record. Remove it."
            )


@np.errstate(all="ignore")
def _matching_digits(cell: str, above: np.ndarray) -> float | None:
    """Count the digits to which a cell is the sum or mean of the values above it, or return None.

    Only digits finer than those values' SD count, since any record shares the coarser ones.
    """
    above = above[np.isfinite(above)]
    if np.count_nonzero(above) < _LEAST_ABOVE or not above.std():
        return None
    value = float(cell)
    last_digit = 10.0 ** int(Decimal(cell).as_tuple().exponent)
    tolerance = max(last_digit / 2, 1e-9 * abs(value))
    digits = max(float(np.log10(above.std() / tolerance)), 0.0)
    if abs(value - above.sum()) <= tolerance:
        # A sum that lies beyond every record is no accident, however few digits it has.
        return digits if above.min() <= value <= above.max() else digits + _DIGITS_BY_ACCIDENT
    return digits if abs(value - above.mean()) <= tolerance else None
