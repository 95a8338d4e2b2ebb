"""This module reads Excel workbooks."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import openpyxl
import pandas as pd

from nonignorable.errors import InputError
from nonignorable.files.header import Row, best_header, table_below
from nonignorable.files.summary_rows import refuse_summary_rows
from nonignorable.messages import Option
from nonignorable.names import fold, listed, mentioned_columns


def read_workbook(
    content: bytes, wanted: Sequence[str], sheet: str | None, skip: int
) -> pd.DataFrame:
    """Read the sheet that has the `wanted` columns as a table of text."""
    # Left to itself, pandas takes FALSE and 0 in one column for one value.
    as_text: Any = defaultdict(lambda: lambda cell: cell if pd.isna(cell) else str(cell))
    sheets = pd.read_excel(
        io.BytesIO(content), sheet_name=None, header=None, converters=as_text, na_filter=False
    )
    names = [name for name in sheets if sheet is None or fold(name) == fold(sheet)]
    if not names:
        raise InputError(f"There is no sheet {sheet!r}. Its sheets are {listed(sheets)}.")
    headers = {name: best_header(_rows(sheets[name]), wanted) for name in names}
    best = max(names, key=lambda name: headers[name].merit)
    rivals = [
        name
        for name, header in headers.items()
        if header.width and header.names_found == headers[best].names_found
    ]
    if len(rivals) > 1:
        raise InputError(
            f"The data could be on sheets {listed(rivals)}. Choose one with ", Option("sheet"), "."
        )
    cells = sheets[best]
    if content.startswith(b"PK") and cells.isna().any(axis=None):
        saved = _sheet(content, best, saved=True).values
        cells = cells.astype(object).fillna(pd.DataFrame(saved, dtype=object))
    frame = table_below(_rows(cells), headers[best], "row", skip)
    used = {column.name for column in mentioned_columns(frame, wanted)}
    places = {place for place, name in enumerate(frame, start=1) if name in used}
    if uncomputed := [
        cell.coordinate
        for cell in _uncomputed(content, best)
        if cell.column in places and cell.row > headers[best].position + 1
    ]:
        raise InputError(
            f"The workbook holds no value for the formulas in cells {listed(uncomputed, 5)}. "
            "Open it in a spreadsheet program, let that calculate them, and save it."
        )
    refuse_summary_rows(frame, wanted)
    return frame


def _rows(cells: pd.DataFrame) -> Iterator[Row]:
    for number, row in enumerate(cells.itertuples(index=False), start=1):
        # pandas gives "" for an empty cell, and NaN for an error such as #DIV/0!.
        yield number, ["#ERROR" if pd.isna(cell) else str(cell) for cell in row]


def _uncomputed(content: bytes, sheet: str) -> Iterator[openpyxl.cell.ReadOnlyCell]:
    """Find the formulas that a program wrote and no spreadsheet has calculated since."""
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = b"".join(archive.read(name) for name in archive.namelist() if "/work" in name)
    if not re.search(rb"<(\w+:)?f[ >]", parts):
        return
    # Some programs store 0 for every formula, and ask for all to be calculated on opening.
    placeholders = (None, 0) if re.search(rb'fullCalcOnLoad="(1|true)"', parts) else (None,)
    formulas, values = (_sheet(content, sheet, saved) for saved in (False, True))
    for rows in zip(formulas.rows, values.rows, strict=True):
        for formula, value in zip(*rows, strict=True):
            if formula.data_type == "f" and value.data_type == "n" and value.value in placeholders:
                yield formula


def _sheet(content: bytes, name: str, saved: bool) -> Any:
    """Open a sheet with its formulas or, if `saved`, with their values, errors among them."""
    sheet = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=saved)[name]
    sheet.reset_dimensions()
    return sheet
