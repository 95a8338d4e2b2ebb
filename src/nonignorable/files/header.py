"""Finding the table in a grid of cells that may have titles, empty rows and totals."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pandas as pd

from nonignorable.errors import InputError
from nonignorable.files.cells import UntypedText, numbers_in
from nonignorable.names import fold, listed, mentioned_columns, mentioned_in
from nonignorable.presentation.progress import with_progress

#: A row's number in the file, and its cells.
Row = tuple[int, list[str]]
#: The header must be among this many first rows.
HEADER_ROWS = 50
_BATCH = 20_000
#: A total may stand anywhere, and the other statistics only among the last rows.
_TOTAL = r"(?i)(.+ )?(sub ?)?totals?( ?[:(].*)?"
_STATISTIC = r"(?i)(totals?\b.*|(sum|mean|average|median|sd|std.{0,5}|min|max)( ?[:(].*)?)"
_LAST_ROWS = 10
_LEAST_ABOVE = 5
#: A row is a summary if it matches the sums or means to more digits than this, over all its cells.
_DIGITS_BY_ACCIDENT = 4


class HeaderRow(NamedTuple):
    """A row that may be the header."""

    names_found: int = 0
    width: int = 0
    position: int = 0

    @property
    def merit(self) -> tuple[int, int]:
        """Rank the row as a header: by how many wanted names it has, and then by its width."""
        return self.names_found, self.width


def best_header(rows: Iterable[Row], wanted: Sequence[str]) -> HeaderRow:
    """Find, among the first rows, the one that is most likely to be the header."""
    is_mentioned = mentioned_in(wanted)
    candidates = [
        HeaderRow(
            len({fold(cell) for cell in cells if len(cell) < 300 and is_mentioned(cell)}),
            # Counting a blank corner cell keeps the header as wide as the rows below it.
            len(_trimmed(cells)),
            position,
        )
        for position, (_, cells) in enumerate(itertools.islice(rows, HEADER_ROWS))
    ]
    return max(candidates, key=lambda header: header.merit, default=HeaderRow())


def table_below(
    rows: Iterator[Row], header: HeaderRow, unit: str, skip: int, ready: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Give the rows under the header, as text. `unit` is what messages call a row.

    `ready` has those that are not empty, if they have been read already.
    """
    if not header.width:
        raise InputError("The file is empty.")
    *above, (_, names) = itertools.islice(rows, header.position + 1)
    names = [name.strip() for name in _trimmed(names)]
    if ready is not None and (ready.iloc[:, len(names) :] == "").all(axis=None):
        parts = [ready.iloc[skip:, : len(names)]]
    else:
        filled = itertools.islice((row for row in rows if "".join(row[1]).strip()), skip, None)
        batches = iter(lambda: list(itertools.islice(filled, _BATCH)), [])
        parts = [_as_frame(batch, len(names), unit) for batch in with_progress(batches, "reading")]
    if not sum(map(len, parts)):
        raise InputError("The file has a header but no rows of data.")
    shapes = (
        {_shape(cells) for cells in parts[0][:HEADER_ROWS].to_numpy().tolist()} if above else ()
    )
    for number, cells in above:
        if any(_shape(cells)) and _shape(cells) in shapes:
            raise InputError(
                f"{unit.capitalize()} {number} looks like a record, but stands above the header "
                f"({unit} {above[-1][0] + 1}). Move the header to the top, or remove that {unit}."
            )
    return pd.concat(parts).set_axis(names, axis=1).rename_axis(unit)


def _shape(cells: list[str]) -> tuple[bool, ...]:
    """Say which of a row's cells hold numbers, up to the last that is filled."""
    return tuple(bool(re.fullmatch(r"[-+]?[\d.,]*\d", cell.strip())) for cell in _trimmed(cells))


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((k + 1 for k, cell in enumerate(cells) if cell.strip()), default=0)]


def _as_frame(rows: list[Row], width: int, unit: str) -> pd.DataFrame:
    for number, cells in rows:
        if len(cells) < width or (len(cells) > width and "".join(cells[width:]).strip()):
            raise InputError(
                f"{unit.capitalize()} {number} has {len(cells)} fields where the header has "
                f"{width}: {' | '.join(cells)[:80]!r}. Give every row a field for each column, "
                "quote values that hold the separator, and remove notes from the table."
            )
    frame = pd.DataFrame(
        [cells[:width] for _, cells in rows], [n for n, _ in rows], dtype=UntypedText()
    )
    return frame.apply(lambda column: column.str.strip())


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
