"""Reading a table from a file, by its ending."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyreadstat

from nonignorable.errors import InputError
from nonignorable.files.delimited import read_delimited
from nonignorable.files.workbook import read_workbook

MOST_BYTES = 10**9


def read_table(
    path: str | os.PathLike[str],
    columns: Sequence[str] = (),
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    value_labels: bool = True,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, Parquet, Stata or SAS file.

    Parameters
    ----------
    path
        Any ending but .xlsx, .xlsm, .xls, .parquet, .dta, .sas7bdat and .xpt is read as text.
    columns
        Names of the columns needed, or a formula that mentions them. They identify the header
        row, the separator and the sheet.
    sheet, decimal, encoding
        Needed only where the file is ambiguous, which an error will say.
    value_labels
        Whether a Stata file's labels replace the numbers that they stand for.

    Returns
    -------
    A data frame whose index numbers the file's lines or rows. Cells of text and Excel files stay
    text, so that the analyses can name any that is not a number.
    """
    file = Path(path)
    if not file.exists() or file.is_dir():
        raise InputError(f"There is no file {file}.")
    if file.stat().st_size > MOST_BYTES:
        raise InputError(f"{file} is over the limit of 1 GB. Keep only the columns that you need.")
    try:
        match file.suffix.lower():
            case ".xlsx" | ".xlsm" | ".xls":
                return read_workbook(file, columns, sheet)
            case ".parquet":
                frame = pd.read_parquet(file)
                frame = frame.reset_index(drop=not any(frame.index.names))
            case ".dta":
                frame, about = pyreadstat.read_dta(file, encoding=encoding)
                for name, labels in about.variable_value_labels.items() if value_labels else ():
                    frame[name] = frame[name].astype(object).replace(labels)
            case ".sas7bdat":
                frame, _ = pyreadstat.read_sas7bdat(file, encoding=encoding)
            case ".xpt":
                frame, _ = pyreadstat.read_xport(file, encoding=encoding)
            case _:
                return read_delimited(file, columns, decimal, encoding)
    except InputError:
        raise
    except Exception as error:  # each format's library has errors of its own
        raise InputError(
            f"{file} cannot be read as a {file.suffix or 'text'} file: {error}"
        ) from error
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))
