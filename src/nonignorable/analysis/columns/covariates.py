"""A covariate's column, as numbers or as categories."""

from collections.abc import Hashable
from typing import Literal

import numpy as np
import pandas as pd

from nonignorable.analysis.columns import cells
from nonignorable.analysis.columns.reader import Columns
from nonignorable.arrays import Floats, Mask
from nonignorable.errors import InputError
from nonignorable.names import NUMBER, listed

#: What a formula says that a variable is, or None if it leaves that to the column's type.
Kind = Literal["numbers", "categories"] | None

MOST_CATEGORIES = 200
_DECORATED_NUMBER = r"[-+−(]?[$€£¥]? ?[-+]?\d[\d.,' ]*[%$€£)]?"
_ISO_DATE = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?"
_OTHER_DATE = r"\d{1,4}[-/.](\d\d?|[A-Za-z]{3})[-/.]\d{2,4}( .*)?|\d\d[A-Za-z]{3}\d{4}"


def read_covariate(columns: Columns, name: Hashable, kind: Kind) -> Floats | pd.Categorical:
    """Read a covariate as the formula declares it or, failing that, as its column's type does."""
    column = columns.find(name)
    if kind != "categories" and (dates := read_dates(columns, name)) is not None:
        columns.notes.append(f"{column.name} is a date, and is taken as a number of days.")
        return ((dates - dates.min()) / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
    if kind == "categories" or not _holds_numbers(columns, column, kind):
        return _categories(columns, column, announce=kind != "categories")
    values = columns.numbers(name, otherwise=f" For categories, write C({column.name}).")
    if coded := (columns.is_missing(name, is_outcome=True) & ~np.isnan(values)).sum():
        columns.notes.append(
            f"{column.name} has a missing code of the outcome in {coded} rows, used as a number."
        )
    return values


def incomplete(columns: Columns, name: Hashable, absent: Mask, advice: str) -> InputError:
    column = columns.find(name)
    return InputError(
        f"The covariate {column.name} is missing in {absent.sum():,} of {len(column):,} rows "
        f"({cells.rows_named(column, absent)}).",
        columns.read_as_missing(name, absent),
        " ",
        advice,
    )


def read_dates(columns: Columns, name: Hashable) -> pd.Series | None:
    """Read a column of dates, or give None if it holds something else."""
    column = columns.find(name)
    if pd.api.types.is_numeric_dtype(column) or isinstance(column.dtype, pd.CategoricalDtype):
        return None
    if not _mostly(_some_spellings(columns, column), f"{_ISO_DATE}.*|{_OTHER_DATE}"):
        return None
    text = columns.labels(name)
    dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    if (unread := (dates.isna() & text.notna()).to_numpy()).any():
        raise InputError(
            f"{column.name} holds dates, and {text[unread].iloc[0]!r} "
            f"({cells.rows_named(column, unread)}) is not written as year-month-day, such as "
            "2020-01-31. Write them so, or give a number."
        )
    return dates


def _holds_numbers(columns: Columns, column: pd.Series, kind: Kind) -> bool:
    """Go by the column's type, and refuse one whose values speak against it."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    if pd.api.types.is_numeric_dtype(column):
        return True
    spellings = _some_spellings(columns, column)
    if len(spellings) and not _mostly(spellings, f"{NUMBER}|{_DECORATED_NUMBER}"):
        return False
    if kind == "numbers":
        return True
    is_text = cells.is_declared_text(column)
    if is_text:
        fault, odd = "is stored as text, but looks like numbers", ~spellings.str.fullmatch(r"\d+")
    else:
        fault, odd = "has leading zeros, as codes do", spellings.str.fullmatch(r"0\d+")
    if odd.any():
        raise InputError(
            f"{column.name} {fault}: {listed(spellings[odd], 3)}. Write C({column.name}) for "
            f"categories, or I({column.name}) for numbers."
        )
    return not is_text


def _some_spellings(columns: Columns, column: pd.Series) -> pd.Series:
    """Give the distinct cells that are not missing, from up to 2,000 rows spread over the data."""
    some = columns.on(column.dropna().to_frame().iloc[:: len(column) // 2000 + 1])
    texts = cells.texts_of(some.find(column.name))[~some.is_missing(column.name)].drop_duplicates()
    return texts[~texts.str.lower().isin(cells.MISSING_WORDS)]


def _mostly(spellings: pd.Series, pattern: str) -> bool:
    return 0 < len(spellings) <= 2 * spellings.str.fullmatch(f"(?:{pattern})").sum()


def _categories(columns: Columns, column: pd.Series, announce: bool) -> pd.Categorical:
    categories = pd.Categorical(columns.labels(column.name))
    levels = categories.categories
    if not 1 < len(levels) <= MOST_CATEGORIES:
        raise InputError(
            f"{column.name} has {len(levels):,} categories; it needs 2 to {MOST_CATEGORIES}."
        )
    advice = ""
    if levels.str.fullmatch(NUMBER).all() and (numbers := pd.to_numeric(levels)).is_unique:
        categories = categories.reorder_categories(levels[numbers.argsort()])
        if cells.is_declared_text(column):
            advice = f" It is stored as text; for numbers, write I({column.name})."
        else:
            # Numbers stay numbers, so that a formula can name one as the reference.
            categories = categories.rename_categories(numbers.sort_values())
    if announce:
        columns.notes.append(
            f"{column.name} is taken as categories: {listed(categories.categories, 6)}.{advice}"
        )
    return categories
