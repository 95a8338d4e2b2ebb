"""Reading a table from a file, in the format that its ending names."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from nonignorable.errors import InputError, Option, ReadingWarning
from nonignorable.files import statistical
from nonignorable.files.cells import from_arrow
from nonignorable.files.delimited import read_delimited
from nonignorable.files.header import Row, best_header, refuse_summary_rows, table_below
from nonignorable.names import fold, listed, mentioned_columns

MOST_BYTES = 10**9
_COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def read_table(
    path: str | os.PathLike[str],
    columns: Sequence[str] = (),
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    value_labels: bool = True,
    as_numbers: Sequence[str] = (),
    skip_rows: int = 0,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, Parquet, Stata, SPSS or SAS file, which may be compressed.

    Parameters
    ----------
    path : str or path
        A file with no known ending is read as text, and so is "-", which is standard input.
    columns : list of str, optional
        Names of the columns needed, or a formula that mentions them. They identify the header
        row, the separator and the sheet.
    sheet, decimal, encoding : str, optional
        Needed only where the file is ambiguous, which an error will say.
    value_labels : bool, optional
        Whether a Stata or SPSS file's labels are used, or only the numbers behind them.
    as_numbers : list of str, optional
        Columns of such a file to read as numbers, though every value has a label.
    skip_rows : int, optional
        How many rows under the header hold labels or units, in a text or Excel file.

    Returns
    -------
    DataFrame
        A data frame whose index numbers the file's lines or rows. Cells of text and Excel files
        stay text, so that the analyses can name any that is not a number.

    Warns
    -----
    ReadingWarning
        If the text is not UTF-8, or has a column of row names without a heading.
    """
    notes: list[str] = []
    frame = read_file(
        Path(path), columns, notes, sheet, decimal, encoding, value_labels, as_numbers, skip_rows
    )
    for note in notes:
        warnings.warn(note, ReadingWarning, stacklevel=2)
    return frame


def read_file(
    file: Path,
    columns: Sequence[str],
    notes: list[str],
    sheet: str | None,
    decimal: str | None,
    encoding: str | None,
    value_labels: bool,
    as_numbers: Sequence[str],
    skip_rows: int,
) -> pd.DataFrame:
    """Do as `read_table` does, but add to `notes` what that warns of."""
    if str(file) != "-" and (not file.exists() or file.is_dir()):
        raise InputError(f"There is no file {file}.")
    if skip_rows < 0:
        raise InputError("The number of rows to skip cannot be negative.")
    ending = file.suffix.lower()
    try:
        ending, content = _contents(file)
        if ending in (".xlsx", ".xlsm", ".xls"):
            return read_workbook(content, columns, sheet, skip_rows)
        if ending == ".parquet":
            frame = from_arrow(_read_parquet(content))
            frame = frame.reset_index(drop=not any(frame.index.names))
        elif ending in statistical.READERS:
            scales = [as_numbers] if isinstance(as_numbers, str) else as_numbers
            frame = statistical.read_statistical(content, ending, encoding, value_labels, scales)
        else:
            return read_delimited(content, columns, decimal, encoding, skip_rows, notes)
    except InputError:
        raise
    except UnicodeError as error:
        raise InputError(
            f"{file} has text that is not {encoding or 'UTF-8'}. Name its encoding, as in ",
            Option("encoding", "windows-1252"),
            " for Western languages on Windows.",
        ) from error
    except Exception as error:  # each format's library has errors of its own
        raise InputError(f"{file} cannot be read as a {ending or 'text'} file: {error}") from error
    if skip_rows:
        raise InputError(f"Rows can be skipped in text and Excel files, and {file} is neither.")
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))


def _read_parquet(content: bytes) -> pa.Table:
    # A thread of Arrow's that still holds a Python object at exit aborts the process.
    buffer = pa.allocate_buffer(len(content))
    memoryview(buffer).cast("B")[:] = content
    return pq.read_table(pa.BufferReader(buffer))


def _contents(file: Path) -> tuple[str, bytes]:
    """Return the ending that names the format, and the bytes once they are unpacked."""
    ending = file.suffix.lower()
    stream: IO[bytes]
    if str(file) == "-":
        stream = sys.stdin.buffer
    elif ending in _COMPRESSED:
        ending, stream = Path(file.stem).suffix, _COMPRESSED[ending](file)
    elif ending == ".zip":
        archive = zipfile.ZipFile(file)
        # macOS adds a hidden file for each.
        names = [n for n in archive.namelist() if Path(n).name[0] != "." and not n.endswith("/")]
        if len(names) != 1:
            raise InputError(f"{file} must hold one file, and has {len(names)}: {listed(names)}.")
        ending = Path(names[0]).suffix
        stream = archive.open(names[0])
    else:
        stream = file.open("rb")
    with stream:
        content = (
            b"" if file.is_file() and file.stat().st_size > MOST_BYTES else stream.read(MOST_BYTES)
        )
        if stream.read(1):
            raise InputError(f"{file} is over the limit of 1 GB. Keep only the columns needed.")
    return ending.lower(), content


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
