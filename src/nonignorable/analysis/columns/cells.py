"""This module reads the cells of one column as numbers or as text."""

import re
from decimal import Decimal

import numpy as np
import pandas as pd

from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats, Mask
from nonignorable.files.cell_types import UntypedText
from nonignorable.files.numerals import from_single_precision, numbers_in
from nonignorable.names import NUMBER, fold, listed

#: The last are Stata's and SAS's tagged missing values.
MISSING_WORDS = ["", ".", "na", "nan", "n/a", "#n/a", "null", "<na>"]
MISSING_WORDS += [f".{letter}" for letter in "_abcdefghijklmnopqrstuvwxyz"]
#: No measurement is this large, and the square of a sum of such numbers can overflow.
_LARGEST = 1e100


def is_declared_text(column: pd.Series) -> bool:
    """Say whether the column's type is text, and not merely unknown."""
    return not isinstance(column.dtype, UntypedText) and (
        pd.api.types.infer_dtype(column, skipna=True) == "string"
    )


def with_leading_zeros(column: pd.Series) -> list[str]:
    """Find the distinct cells of a text column that are whole numbers with a leading zero."""
    # Two comparisons of every cell are far quicker than one regular expression.
    candidates = column[(column >= "00") & (column < "1")]
    return [text for text in candidates.unique() if re.fullmatch(r"0\d+", text)]


def texts_of(column: pd.Series) -> pd.Series:
    """Spell each cell, with "" for one that is empty. A whole number keeps all of its digits."""
    if pd.api.types.infer_dtype(column, skipna=True) not in ("floating", "mixed-integer-float"):
        return column.astype("str").fillna("").str.strip("\0").str.strip()
    places, distinct = pd.factorize(_floats(column))
    spellings = np.array([*map(spelling_of, distinct), ""], dtype=object)
    return pd.Series(spellings[places], column.index, "str", column.name)


def spelling_of(number: float) -> str:
    return f"{number:z.0f}" if float(number).is_integer() else f"{number:.15g}"


def canonical(value: object) -> str:
    """Give one spelling to all the ways of typing a word or a number: 1, 01 and 1.0 are alike."""
    text = fold(value).replace("−", "-")
    if len(text) < 28 and re.fullmatch(NUMBER, text) and not re.search(r"e[-+]?\d{3}", text):
        return f"{Decimal(text).normalize():zf}"
    return text


def parse_numbers(column: pd.Series) -> tuple[Floats, Mask]:
    """Give the values, NaN where missing, and the cells that are neither numbers nor missing."""
    if pd.api.types.is_numeric_dtype(column):
        values = _floats(column)
        return values, np.abs(values) > _LARGEST
    # Most cells are plain numbers, and only the rest need to be tidied.
    values = numbers_in(column if isinstance(column.dtype, pd.StringDtype) else texts_of(column))
    if (unread := np.isnan(values)).any():
        values = values.copy()
        rest = texts_of(column[unread]).str.replace("−", "-")
        values[unread] = numbers_in(rest)
        unread[unread] = np.isnan(values[unread]) & ~rest.str.lower().isin(MISSING_WORDS)
    return values, unread | (np.abs(values) > _LARGEST)


def as_numbers(column: pd.Series) -> Floats:
    """Give the values, NaN where missing. Any other text is refused."""
    values, unread = parse_numbers(column)
    if unread.any():
        raise InputError(not_a_number(column, unread), " Correct it.")
    return values


def not_a_number(column: pd.Series, rows: Mask) -> str:
    cell = str(column[rows].iloc[0])
    fault = "too large to be a measurement" if re.fullmatch(NUMBER, cell) else "not a number"
    return f"Column {column.name} has {cell!r}, which is {fault} ({rows_named(column, rows)})."


def rows_named(column: pd.Series, rows: Mask, most: int = 5) -> str:
    """Name some rows, as in "line 7" or "lines 7, 9 and 12 more"."""
    unit = str(column.index.name) if column.index.name in ("line", "subject") else "row"
    labels = column.index[rows]
    return f"{unit if len(labels) == 1 else unit + 's'} {listed(labels, most)}"


def _floats(column: pd.Series) -> Floats:
    values = column.to_numpy(dtype=float, na_value=np.nan)
    is_single = column.dtype.kind == "f" and column.dtype.itemsize == 4
    return from_single_precision(values) if is_single else values
