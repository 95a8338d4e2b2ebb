"""This module reads the columns of a design or of subgroups, which are given by name or
as values.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nonignorable.analysis.columns.cells import not_a_number, parse_numbers, rows_named
from nonignorable.analysis.columns.reader import Columns
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.messages import Option
from nonignorable.names import find_column

#: A column's name, or its values.
Column = str | ArrayLike | None


def column_of(data: pd.DataFrame, role: str, given: Column) -> pd.Series:
    """Find the column that `given` names, or make one of its values. Messages call it `role`."""
    if isinstance(given, str):
        return find_column(data, given)
    if np.shape(given) != (len(data),):  # type: ignore[arg-type]
        raise InputError(
            f"{role} must name a column, or have a value for each of {len(data):,} rows."
        )
    if isinstance(given, pd.Series):
        if not given.index.equals(data.index):
            raise InputError(f"{role} and the data have different indexes. Align them first.")
        return given.rename(role) if given.name is None else given
    return pd.Series(given, data.index, name=role)


def design_numbers(columns: Columns, kind: str, may_be_negative: bool = False) -> Floats:
    """Read the only column, in which every row needs a number. Messages call it a `kind`."""
    column = columns.frame.iloc[:, 0]
    values, unread = parse_numbers(column)
    if unread.any():
        header = (" For rows of labels under the header, give ", Option("skip_rows"), ".")
        raise InputError(
            not_a_number(column, unread), f" A {kind} must be one.", *(header if unread[0] else ())
        )
    faults = {"missing": np.isnan(values) | columns.is_missing(column.name)}
    faults["negative"] = (values < 0) & (not may_be_negative)
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(
                f"The {kind} {column.name} is {fault} in {rows_named(column, rows)}. Every row "
                f"needs a {kind} of 0 or more." + (" 0 leaves it out." if kind == "weight" else "")
            )
    return values
