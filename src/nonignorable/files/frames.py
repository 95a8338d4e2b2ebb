"""This module turns other libraries' data frames into those of pandas."""

from typing import Any

import narwhals
import pandas as pd
import pyarrow as pa

from nonignorable.errors import InputError


def as_pandas(data: Any) -> pd.DataFrame:
    """Convert whatever Arrow, narwhals or pandas itself takes for a table."""
    if isinstance(data, pd.DataFrame):
        return data
    frame = narwhals.from_native(data, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, narwhals.DataFrame):
        data = frame.to_arrow()
    try:
        if not hasattr(data, "__arrow_c_stream__"):
            return pd.DataFrame(data)
        return from_arrow(pa.table(data))
    except (ValueError, TypeError) as error:
        raise InputError(
            f"The data must be a data frame, and this {type(data).__name__} cannot be made one: "
            f"{error}"
        ) from error


def from_arrow(table: pa.Table) -> pd.DataFrame:
    """Convert a table without rounding its 64-bit integers, such as identifiers, to floats."""
    return table.to_pandas(
        types_mapper={pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}.get
    )
