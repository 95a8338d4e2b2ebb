"""Text files that have a separator between fields, and their decimal marks."""

import contextlib
import csv
import io
import itertools
import re
import threading
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from nonignorable.errors import InputError, Message, Option
from nonignorable.files.cells import UntypedText, may_contain
from nonignorable.files.header import (
    HEADER_ROWS,
    HeaderRow,
    Row,
    best_header,
    refuse_summary_rows,
    table_below,
)
from nonignorable.names import mentioned_columns

_SEPARATORS = ",;\t| "
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
#: The longest marks come first, since UTF-32's begins with UTF-16's.
_MARKS = {"\ufeff".encode(name): name for name in ("utf-32le", "utf-32be", "utf-16le", "utf-16be")}
#: The limit on a field's size is shared by all threads.
_LIMIT_LOCK = threading.Lock()
_BLOCK = 2**22
_OTHER = {".": ",", ",": "."}
_SPACES = " \u00a0\u202f'’"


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


def regular_rows(
    content: bytes, separator: str, fields: int, header_line: int
) -> pd.DataFrame | None:
    """Give the rows under the header, numbered by line, if each is one line with this many fields.

    Otherwise give None. Arrow can neither number the lines of any other file nor say what is wrong.
    """
    # Arrow does not see a quotation mark that comes after a space.
    if separator == " " or b' "' in content:
        return None
    names = list(map(str, range(fields)))
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(skip_rows=header_line, column_names=names, block_size=_BLOCK),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    if b'"' in content:
        lines = content.count(b"\n") + (not content.endswith(b"\n"))
        if len(table) != lines - header_line or content.count(b'"') % 2:
            return None
    may_have_spaces = (
        not content.isascii() or b" " in content or (separator != "\t" and b"\t" in content)
    )
    columns = map(pc.utf8_trim_whitespace, table.columns) if may_have_spaces else table.columns
    arrays = {
        k: pd.arrays.ArrowStringArray(column, dtype=UntypedText())
        for k, column in enumerate(columns)
    }
    frame = pd.DataFrame(arrays, np.arange(len(table)) + header_line + 1, copy=False)
    blank = np.ones(len(frame), bool)
    for column in arrays.values():
        blank &= np.asarray(column == "")
        if not blank.any():
            return frame
    return frame[~blank]


def _number_pattern(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{_OTHER[mark]}{_SPACES}]\d{{3}})+"
    fraction = re.escape(mark) + r"\d+"
    return rf"[-+−]?(?:(?:{grouped}|\d+)(?:{fraction})?|{fraction})(?:[eE][-+]?\d+)?"


def with_decimal_points(
    frame: pd.DataFrame, wanted: Sequence[str], decimal: str | None, separator: str
) -> pd.DataFrame:
    """Rewrite every number with a decimal point and no grouping. Other text is left alone."""
    if decimal not in (None, *_OTHER):
        raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    columns = [column for _, column in frame.items()]
    used = mentioned_columns(frame, wanted)
    mark = decimal or _evident_mark(used)
    if mark is None and (doubtful := _first_ambiguous(used, separator)):
        # Elsewhere, "1,3" may be a list beside commas, and "2.1" a version beside semicolons.
        mark = _evident_mark(columns)
        if mark is None or (mark, separator) in ((",", ","), (".", ";")):
            raise InputError(
                f"{doubtful} could have a decimal mark or a thousands separator. Say which the "
                "decimal mark is: ",
                Option("decimal", "."),
                " or ",
                Option("decimal", ","),
            )
    if mark is None:
        return frame
    return pd.concat([_rewrite(column, mark) for column in columns], axis=1)


def _evident_mark(columns: list[pd.Series]) -> str | None:
    """Find the decimal mark from the numbers that can be read in only one way, if there are any."""
    examples: dict[str, str] = {}
    for column in columns:
        # Once a decimal point has been seen, only a comma can add any evidence.
        if not may_contain(column, "," if "." in examples else ".,"):
            continue
        marked = column[column.str.contains("[.,]")]
        fits = {mark: marked.str.fullmatch(_number_pattern(mark)) for mark in _OTHER}
        if not (fits["."] | fits[","] | (marked == ".")).all():
            continue
        for mark, other in _OTHER.items():
            if (only := fits[mark] & ~fits[other]).any():
                examples.setdefault(mark, _locate(marked[only]))
    if len(examples) == 2:
        raise InputError(
            f"The file mixes decimal points, as in {examples['.']}, and decimal commas, as in "
            f"{examples[',']}. Use one of the two."
        )
    return next(iter(examples), None)


def _first_ambiguous(columns: list[pd.Series], separator: str) -> str:
    for column in columns:
        if not may_contain(column, ".,"):
            continue
        # Beside commas or spaces a point is a decimal point, unless it looks like 942 and 1.026.
        points = separator not in ", " or column.str.fullmatch(r"[1-9]\d\d").any()
        ambiguous = column.str.fullmatch(rf"[-+−]?[1-9]\d{{0,2}}[{'.,' if points else ','}]\d{{3}}")
        if ambiguous.any():
            return _locate(column[ambiguous])
    return ""


def _rewrite(column: pd.Series, mark: str) -> pd.Series:
    if not may_contain(column, f",{_OTHER[mark]}{_SPACES}"):
        return column
    affected = column.str.contains(f"[,{_OTHER[mark]}{_SPACES}]")
    plain = column.str.replace(f"[{_OTHER[mark]}{_SPACES}]", "", regex=True).str.replace(mark, ".")
    return plain.where(affected & column.str.fullmatch(_number_pattern(mark)), column)


def _locate(cells: pd.Series) -> str:
    return f"{cells.iloc[0]!r} (column {cells.name}, line {cells.index[0]})"
