"""This module reads a regular text file's rows with Arrow, which is many times as fast
as Python.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from nonignorable.files.cell_types import UntypedText

_BLOCK = 2**22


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
        table = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(skip_rows=header_line, column_names=names, block_size=_BLOCK),
            csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            csv.ConvertOptions(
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
