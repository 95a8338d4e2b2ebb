"""This module makes Arrow tables from NumPy's buffers.

`pa.array` would do the same, but would import pandas in each of a run's jobs.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from nonignorable.store.recipe import Columns, Schema

_TYPES = {int: pa.int64(), float: pa.float64(), str: pa.string()}
#: The keys of a cell that are not text.
_NUMERIC_KEYS = {"n": int, "lambda_a": float}


def table_of(columns: Columns, schema: Schema) -> pa.Table:
    """Make a table of the columns.

    Any that `schema` lacks holds text or numbers, as its first value shows.
    """
    kinds = dict(schema)
    for name, values in columns.items():
        kinds.setdefault(name, str if isinstance(values[0], str) else float)
    arrays = [_array(columns[name], kind) for name, kind in kinds.items()]
    return pa.Table.from_arrays(arrays, list(kinds))


def with_keys(rows: pa.Table, cell: Mapping[str, str | None]) -> pa.Table:
    """Add a constant column for each of the cell's keys, such as n."""
    for key, text in cell.items():
        kind = _NUMERIC_KEYS.get(key, str)
        if text is None:
            rows = rows.append_column(key, pa.nulls(len(rows), _TYPES[kind]))
        else:
            rows = rows.append_column(key, pa.repeat(_array([kind(text)], kind)[0], len(rows)))
    return rows


def _array(values: Any, kind: type) -> pa.Array:
    buffers: list[Any]
    if kind is str:
        encoded = [text.encode(errors="replace") for text in values]
        buffers = [np.cumsum([0, *map(len, encoded)], dtype=np.int32), b"".join(encoded)]
    else:
        buffers = [np.ascontiguousarray(values, dtype=kind)]
    return pa.Array.from_buffers(_TYPES[kind], len(values), [None, *map(pa.py_buffer, buffers)])
