"""Text files with a separator between fields."""

import contextlib
import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence

import pandas as pd
from bs4 import UnicodeDammit

from nonignorable.errors import InputError
from nonignorable.files.decimals import with_decimal_points
from nonignorable.files.header import HEADER_ROWS, Header, Row, likeliest_header, table_below
from nonignorable.files.summary_rows import refuse_summary_rows

_SEPARATORS = ",;\t| "
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


def read_delimited(
    stored: bytes, wanted: Sequence[str], decimal: str | None, encoding: str | None, skip: int
) -> pd.DataFrame:
    if not stored:
        raise InputError("The file is empty.")
    if encoding:
        text = stored.decode(encoding)
    else:
        text = UnicodeDammit(stored, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if len(_CONTROL.findall(text, 0, 2000)) > 0.01 * min(len(text), 2000) + 2:
        raise InputError(
            "This is a binary file, such as R's .rds, and not text. Save it as CSV, or give it the "
            "ending of its format. If it is text after all, name its --encoding."
        )
    content = text.encode()

    def header_with(separator: str) -> Header:
        rows: list[Row] = []
        with contextlib.suppress(InputError):
            rows.extend(itertools.islice(_rows(content, separator), HEADER_ROWS))
        header = likeliest_header(rows, wanted)
        # Titles and names hold spaces too, so a space must find more names to be believed.
        return header._replace(width=min(header.width, 1)) if separator == " " else header

    separator = max(_SEPARATORS, key=lambda candidate: header_with(candidate)[:2])
    # With commas, one field too many is more often a decimal comma than a row's name.
    rows, header = _rows(content, separator), header_with(separator)
    frame = table_below(rows, header, "line", skip, row_names=separator != ",")
    frame = with_decimal_points(frame, wanted, decimal, separator)
    refuse_summary_rows(frame, wanted)
    return frame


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
