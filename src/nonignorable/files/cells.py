"""What files and data frames say of their cells: types, labels, and numbers as written."""

import contextlib
from collections.abc import Hashable
from typing import Any, Self

import narwhals
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.names import NUMBER


class UntypedText(pd.StringDtype):
    """A column of a text or Excel file, which declares no type.

    Such a column is text to pandas. An analysis reads it as numbers if that is what it holds,
    whereas any other column of text has been declared to be text.
    """

    def __init__(self) -> None:
        super().__init__("pyarrow", np.nan)


class LabelledCode(float):
    """A number whose label in a Stata or SPSS file suggests that it is no measurement."""

    label: str

    def __new__(cls, value: float, label: str = "") -> Self:
        code = super().__new__(cls, value)
        code.label = label
        return code


class Reasons:
    """The codes that a Stata or SPSS file itself declares to be missing, by column and row.

    A data frame has NaN in those cells, and this in its `attrs`.
    """

    def __init__(self, codes: dict[Hashable, pd.Series], labels: dict[Hashable, dict[Any, str]]):
        self._codes, self._labels = codes, labels

    def __deepcopy__(self, memo: object) -> Self:
        # pandas copies `attrs` at every step.
        return self

    @classmethod
    def of(cls, frame: pd.DataFrame, name: Hashable) -> pd.DataFrame:
        """Give the `code` and `label` of each of a column's cells, NaN where it has none."""
        stored = frame.attrs.get("reasons")
        if not isinstance(stored, cls) or name not in stored._codes or frame.index.name != "row":
            return pd.DataFrame(columns=["code", "label"], index=frame.index, dtype=object)
        codes = stored._codes[name].reindex(frame.index).where(frame[name].isna().to_numpy())
        return pd.DataFrame({"code": codes, "label": codes.replace(stored._labels[name])})


def may_contain(column: pd.Series, characters: str) -> bool:
    """Say whether any cell of a column of text may have one of these characters.

    A search of the stored bytes spares most columns a far slower search of each cell.
    """
    chunks = column.array.__arrow_array__().chunks
    stored = [bytes(chunk.buffers()[2] or b"") for chunk in chunks]
    first_bytes = {character.encode()[0] for character in characters}
    return any(byte in block for byte in first_bytes for block in stored)


def numbers_in(text: pd.Series) -> Floats:
    """Parse text as numbers, with NaN for any cell that is not one."""
    # A cast is much faster than a match, so it is tried first: of every cell, then of those filled.
    cells = pa.array(text)
    with contextlib.suppress(pa.ArrowInvalid):
        if np.isfinite(values := _cast(cells)).all():
            return values
    with contextlib.suppress(pa.ArrowInvalid):
        filled = pc.if_else(pc.equal(cells, ""), None, cells)
        if np.isfinite(values := _cast(filled)).sum() == len(filled) - filled.null_count:
            return values
    return _cast(pa.array(text.where(text.str.fullmatch(NUMBER))))


def _cast(cells: pa.Array) -> Floats:
    return np.asarray(pc.cast(cells, pa.float64()))


def as_decimals(values: Floats, precision: float) -> Floats:
    """Give the shortest decimals that are stored as `values`, at this relative precision."""
    distinct, places = np.unique(values, return_inverse=True)
    decimals = distinct.copy()
    unsettled = np.flatnonzero(np.isfinite(distinct) & (distinct != np.round(distinct)))
    for digits in range(1, 16):
        stored = distinct[unsettled]
        rounded = to_digits_of(stored, stored, digits)
        near = np.abs(rounded - stored) <= precision * np.abs(stored)
        decimals[unsettled[near]] = rounded[near]
        unsettled = unsettled[~near]
    return decimals[places]


@np.errstate(all="ignore")
def to_digits_of(values: Floats, sizes: Floats, digits: int) -> Floats:
    """Round each value at the place of that significant digit of its size, or at a whole number."""
    scale = 10.0 ** np.maximum(digits - 1 - np.floor(np.log10(np.abs(sizes))), 0)
    return np.where(np.isfinite(scale), np.round(values * scale) / scale, values)


def from_single_precision(values: np.ndarray) -> Floats:
    """Give the decimals that single-precision values stand for: 3.3, and not 3.2999999523."""
    return pa.array(values.astype(np.float32)).cast(pa.string()).cast(pa.float64()).to_numpy()


@np.errstate(all="ignore")
def without_binary_noise(values: Floats) -> Floats:
    """Give the decimals if every value was once in single precision, and has since been widened."""
    for some in (values[:100], values):
        fractions = some[some % 1 > 0]
        if not np.allclose(fractions, fractions.astype(np.float32), 1e-14, 0):
            return values
    return (
        np.where(values % 1 > 0, from_single_precision(values), values)
        if len(fractions)
        else values
    )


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
