"""This module reads text files that have a separator between fields."""

import contextlib
import csv
import io
import itertools
import re
import threading
from collections.abc import Iterator, Sequence

import pandas as pd

from nonignorable.errors import InputError
from nonignorable.files.decimals import with_decimal_points
from nonignorable.files.header import HEADER_ROWS, HeaderRow, Row, best_header, table_below
from nonignorable.files.regular_text import regular_rows
from nonignorable.files.summary_rows import refuse_summary_rows
from nonignorable.messages import Message, Option

_SEPARATORS = ",;\t| "
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
#: The longest marks come first, since UTF-32's begins with UTF-16's.
_MARKS = {"\ufeff".encode(name): name for name in ("utf-32le", "utf-32be", "utf-16le", "utf-16be")}
#: The limit on a field's size is shared by all threads.
_LIMIT_LOCK = threading.Lock()


def read_delimited(
    stored: bytes,
    wanted: Sequence[str],
    decimal: str | None,
    encoding: str | None,
    skip: int,
    notes: list[str],
) -> pd.DataFrame:
    """Read a text file's bytes as a table of text, finding its separator and its header."""
    if not stored:
        raise InputError("The file is empty.")
    content = stored.decode(encoding).encode() if encoding else _as_utf_8(stored, notes)
    # The default limit would pass off a long comment as a stray quotation mark.
    with _LIMIT_LOCK:
        limit = csv.field_size_limit(max(len(content), csv.field_size_limit()))
        try:
            return _table_in(content, wanted, decimal, skip, notes)
        finally:
            csv.field_size_limit(limit)


def _table_in(
    content: bytes, wanted: Sequence[str], decimal: str | None, skip: int, notes: list[str]
) -> pd.DataFrame:
    def header_with(separator: str) -> HeaderRow:
        rows: list[Row] = []
        with contextlib.suppress(InputError):
            rows.extend(itertools.islice(_rows(content, separator), HEADER_ROWS))
        header = best_header(rows, wanted)
        # Titles and names hold spaces too, so a space must find more names to be believed.
        return header._replace(width=min(header.width, 1)) if separator == " " else header

    headers = {separator: header_with(separator) for separator in _SEPARATORS}
    separator = max(headers, key=lambda candidate: headers[candidate].merit)
    rows: Iterator[Row] = _rows(content, separator)
    first = list(itertools.islice(rows, 2 * HEADER_ROWS))
    line, names = first[headers[separator].position] if first else (0, [])
    # With commas, one field too many is more often a decimal comma than a row's name.
    if separator != "," and _begin_with_names([c for k, c in first if k > line and c], len(names)):
        names.insert(0, "")
        notes.append("The header is one field short, so the first column is taken as row names.")
    # Arrow counts a title or a name that has several lines as one row.
    is_one_line_each = line == headers[separator].position + 1 and "\n" not in "".join(names)
    ready = regular_rows(content, separator, len(names), line) if is_one_line_each else None
    frame = table_below(itertools.chain(first, rows), headers[separator], "line", skip, ready)
    frame = with_decimal_points(frame, wanted, decimal, separator)
    refuse_summary_rows(frame, wanted)
    return frame


def _as_utf_8(stored: bytes, notes: list[str]) -> bytes:
    """Read text by its byte-order mark, as UTF-8, or as Windows-1252."""
    encoding = next((name for mark, name in _MARKS.items() if stored.startswith(mark)), "utf-8")
    # The start of plain ASCII stands for the whole, which need not be copied.
    text = (stored[:2000] if stored.isascii() else stored).decode(encoding, "replace")
    if encoding == "utf-8" and "\ufffd" in text and text.encode() != stored:
        text = stored.decode(encoding := "windows-1252", "replace")
    if len(_CONTROL.findall(text, 0, 2000)) > 0.01 * min(len(text), 2000) + 2:
        raise InputError(
            "This is a binary file, such as R's .rds, and not text. Save it as CSV, or give it the "
            "ending of its format. If it is text after all, give ",
            Option("encoding"),
            ".",
        )
    if encoding != "utf-8" and "\ufffd" in text:
        raise InputError(
            "The file is neither UTF-8 nor Windows-1252. Name its encoding: for example, ",
            Option("encoding", "cp850"),
            " if it was saved for MS-DOS, or mac-roman if for Macintosh.",
        )
    if encoding != "utf-8":
        notes.append(
            Message(f"The file is read as {encoding}; ", Option("encoding"), " names another.")
        )
    return stored if encoding == "utf-8" else text.removeprefix("\ufeff").encode()


def _begin_with_names(rows: list[list[str]], width: int) -> bool:
    """Say whether each row starts with a name that the header has no field for, as R writes it."""
    longer = {len(cells) for cells in rows} == {width + 1} and any(cells[-1] for cells in rows)
    return longer and len({cells[0] for cells in rows}) == len(rows)


def _rows(content: bytes, separator: str) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Line {start} has a quotation mark out of place: {error}.") from error
