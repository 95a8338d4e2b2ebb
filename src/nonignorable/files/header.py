"""This module finds the table in a grid of cells that may have titles and empty rows."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from nonignorable.errors import InputError
from nonignorable.files.cell_types import UntypedText
from nonignorable.names import fold, mentioned_in
from nonignorable.presentation.progress import with_progress

#: A row's number in the file, and its cells.
Row = tuple[int, list[str]]
#: The header must be among this many first rows.
HEADER_ROWS = 50
_BATCH = 20_000


class HeaderRow(NamedTuple):
    """Describe a row that may be the header."""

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
