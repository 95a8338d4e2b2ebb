"""Text files with a separator between fields."""

import contextlib
import csv
import io
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import charset_normalizer
import pandas as pd

from nonignorable.errors import InputError
from nonignorable.files.decimals import with_decimal_points
from nonignorable.files.grid import HEADER_ROWS, Header, Row, likeliest_header, table_below

_SEPARATORS = ",;\t| "
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_delimited(
    file: Path, wanted: Sequence[str], decimal: str | None, encoding: str | None
) -> pd.DataFrame:
    encodings = [encoding] if encoding else _ENCODINGS
    decoded = charset_normalizer.from_bytes(file.read_bytes(), cp_isolation=encodings, threshold=99)
    if (text := decoded.best()) is None:
        raise InputError(f"{file} is not text in {' or '.join(encodings)}. Name its --encoding.")
    content = text.output()

    def header_with(separator: str) -> Header:
        rows: list[Row] = []
        with contextlib.suppress(InputError):
            rows.extend(itertools.islice(_rows(content, separator), HEADER_ROWS))
        header = likeliest_header(rows, wanted)
        # Titles and names hold spaces too, so a space must find more names to be believed.
        return header._replace(width=min(header.width, 1)) if separator == " " else header

    separator = max(_SEPARATORS, key=lambda candidate: header_with(candidate)[:2])
    frame = table_below(_rows(content, separator), header_with(separator), "line")
    return with_decimal_points(frame, wanted, decimal, separator)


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
