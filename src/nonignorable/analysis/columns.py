"""Columns of a user's data frame, as numbers or labels, with errors that name the cell."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from nonignorable.arrays import Floats, Mask
from nonignorable.errors import InputError
from nonignorable.names import fold, listed

MissingCodes = str | float | Sequence[str | float]
_MISSING = ["", ".", "na", "nan", "n/a", "#n/a", "null", "<na>"]
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?"
_DECORATED_NUMBER = r"[-+(]?[$€£¥]? ?[-+]?\d[\d.,' ]*[%$€£)]?"


def find_column(frame: pd.DataFrame, name: Hashable) -> pd.Series:
    """The column with this name or, failing that, with this name in another letter case."""
    found = [k for k, label in enumerate(frame.columns) if label == name] or [
        k for k, label in enumerate(frame.columns) if fold(label) == fold(name)
    ]
    if not found:
        raise InputError(
            f"There is no column {name!r}. The columns are {listed(frame.columns, 30)}."
        )
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are named {name!r}. Rename all but one.")
    return frame.iloc[:, found[0]]


def rows_named(column: pd.Series, rows: Mask, most: int = 5) -> str:
    """Such as "line 7" or "lines 7, 9 and 12 more"."""
    unit = "line" if column.index.name == "line" else "row"
    labels = column.index[rows]
    return f"{unit}{'s' * (len(labels) > 1)} {listed(labels, most)}"


def as_numbers(column: pd.Series, missing_codes: MissingCodes = ()) -> Floats:
    """NaN where a value is missing. Any other text is refused."""
    words, numbers = _read_codes(missing_codes)
    values, not_numbers = _parse(column, words)
    if not_numbers.any():
        raise InputError(
            f"Column {column.name} has {str(column.iloc[not_numbers.argmax()])!r}, which is not a "
            f"number ({rows_named(column, not_numbers)}). Correct it or, if it stands for a "
            "missing outcome, declare it with --missing (in Python, missing_codes)."
        )
    return np.where(np.isin(values, numbers), np.nan, values)


def as_labels(column: pd.Series) -> pd.Series:
    """Text, NaN where missing. Labels that differ only in case or spaces are one label."""
    if pd.api.types.is_float_dtype(column):
        column = column.map(lambda value: f"{value:.15g}")
    codes, spellings = pd.factorize(column.astype("str").str.strip("\0").str.strip().fillna(""))
    commonest: dict[str, str | None] = dict.fromkeys(_MISSING)
    for spelling in spellings[np.argsort(-np.bincount(codes), kind="stable")]:
        commonest.setdefault(fold(spelling), spelling)
    labels = np.array([commonest[fold(spelling)] for spelling in spellings], dtype=object)
    return pd.Series(labels[codes], column.index, dtype="str", name=column.name)


def looks_numeric(column: pd.Series) -> bool:
    """Whether most values are numbers, if only with a comma, currency or per cent sign."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    if pd.api.types.is_numeric_dtype(column):
        return True
    text = _text(column)
    text = text[~text.isin(_MISSING)]
    return 2 * text.str.fullmatch(f"(?:{_NUMBER}|{_DECORATED_NUMBER})").sum() >= len(text)


def _read_codes(missing_codes: MissingCodes) -> tuple[list[str], Floats]:
    """The codes as text, and the values that they may be stored as."""
    codes = _text(pd.Series(np.atleast_1d(np.asarray(missing_codes, dtype=object))))
    if (with_comma := codes.str.fullmatch(r"-?[\d.]+,[\d,.]+")).any():
        raise InputError(
            f"Write the missing code {codes[with_comma].iloc[0]} without a comma, as in 999.9 or "
            "9999, and put a space between codes."
        )
    numbers = _parse(codes)[0]
    # Stata stores single precision by default.
    return list(codes), np.append(numbers, numbers.astype(np.float32))


def _text(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("").str.strip().str.lower().str.replace("−", "-")


def _parse(column: pd.Series, codes: Sequence[str] = ()) -> tuple[Floats, Mask]:
    """The values, and where they are neither finite numbers nor missing."""
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
        return values, np.isinf(values)
    text = _text(column)
    numeric = text.str.fullmatch(_NUMBER)
    values = text.where(numeric).astype("float64[pyarrow]").to_numpy(dtype=float, na_value=np.nan)
    return values, ~(numeric | text.isin([*_MISSING, *codes])).to_numpy() | np.isinf(values)
