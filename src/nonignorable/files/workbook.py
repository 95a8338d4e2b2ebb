"""Excel workbooks."""

import io
from collections.abc import Iterator, Sequence

import pandas as pd

from nonignorable.errors import InputError
from nonignorable.files.header import Row, likeliest_header, table_below
from nonignorable.files.summary_rows import refuse_summary_rows
from nonignorable.names import fold, listed


def read_workbook(
    content: bytes, wanted: Sequence[str], sheet: str | None, skip: int
) -> pd.DataFrame:
    sheets = pd.read_excel(
        io.BytesIO(content), sheet_name=None, header=None, dtype=object, na_filter=False
    )
    names = [name for name in sheets if sheet is None or fold(name) == fold(sheet)]
    if not names:
        raise InputError(f"There is no sheet {sheet!r}. Its sheets are {listed(sheets)}.")
    headers = {name: likeliest_header(_rows(sheets[name]), wanted) for name in names}
    best = max(names, key=lambda name: headers[name])
    rivals = [
        name
        for name, header in headers.items()
        if header.width and header.names_found == headers[best].names_found
    ]
    if len(rivals) > 1:
        raise InputError(f"The data could be on sheets {listed(rivals)}. Choose one with --sheet.")
    frame = table_below(_rows(sheets[best]), headers[best], "row", skip)
    refuse_summary_rows(frame, wanted)
    return frame


def _rows(cells: pd.DataFrame) -> Iterator[Row]:
    for number, row in enumerate(cells.itertuples(index=False), start=1):
        # pandas gives "" for an empty cell, and NaN for an error such as #DIV/0!.
        yield number, ["#ERROR" if pd.isna(cell) else str(cell) for cell in row]
