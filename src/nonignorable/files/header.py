"""Finding the table in a grid of cells that may have titles and empty rows."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from nonignorable.errors import InputError
from nonignorable.names import fold, is_mentioned
from nonignorable.progress import with_progress

#: A row's number in the file, and its cells.
Row = tuple[int, list[str]]
#: The header must be among this many first rows.
HEADER_ROWS = 50
_BATCH = 20_000


class Header(NamedTuple):
    """A row that may be the header. Of two, the greater is the likelier."""

    names_found: int
    width: int
    earliness: int

    @property
    def position(self) -> int:
        return -self.earliness


def likeliest_header(rows: Iterable[Row], wanted: Sequence[str]) -> Header:
    candidates = [
        Header(
            sum(is_mentioned(cell, wanted) for cell in set(map(fold, cells)) if len(cell) < 300),
            # Counting a blank corner cell keeps the header as wide as the rows below it.
            len(_trimmed(cells)),
            -position,
        )
        for position, (_, cells) in enumerate(itertools.islice(rows, HEADER_ROWS))
    ]
    return max(candidates, default=Header(0, 0, 0))


def table_below(
    rows: Iterator[Row], header: Header, unit: str, skip: int, row_names: bool = False
) -> pd.DataFrame:
    """The rows under the header, as text. `unit` is what messages call a row.

    With `row_names`, the header may lack a field for a first column of names, as R writes it.
    """
    if not header.width:
        raise InputError("The file is empty.")
    _, names = next(itertools.islice(rows, header.position, None))
    names = [name.strip() for name in _trimmed(names)]
    filled: Iterator[Row] = itertools.islice(
        (row for row in rows if "".join(row[1]).strip()), skip, None
    )
    first = list(itertools.islice(filled, HEADER_ROWS))
    filled = itertools.chain(first, filled)
    if row_names and _begin_with_names([cells for _, cells in first], len(names)):
        names.insert(0, "")
    batches = iter(lambda: list(itertools.islice(filled, _BATCH)), [])
    parts = [_as_frame(batch, len(names), unit) for batch in with_progress(batches, "reading")]
    if not parts:
        raise InputError("The file has a header but no rows of data.")
    return pd.concat(parts).set_axis(names, axis=1).rename_axis(unit)


def _begin_with_names(rows: list[list[str]], width: int) -> bool:
    longer = {len(cells) for cells in rows} == {width + 1} and any(cells[-1] for cells in rows)
    return longer and len({cells[0] for cells in rows}) == len(rows)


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
    frame = pd.DataFrame([cells[:width] for _, cells in rows], [n for n, _ in rows], dtype="str")
    return frame.apply(lambda column: column.str.strip())
