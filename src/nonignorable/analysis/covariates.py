"""A covariate's column, as numbers or as categories."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from nonignorable.analysis.columns import (
    Columns,
    NotANumberError,
    as_numbers,
    looks_numeric,
    rows_named,
)
from nonignorable.arrays import Floats, Mask
from nonignorable.errors import InputError
from nonignorable.names import NUMBER, listed

MOST_CATEGORIES = 200
_ISO_DATE = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?"
_OTHER_DATE = r"\d{1,4}[-/.](\d\d?|[A-Za-z]{3})[-/.]\d{2,4}( .*)?|\d\d[A-Za-z]{3}\d{4}"


def read_covariate(columns: Columns, name: Hashable, categorical: bool) -> Floats | pd.Categorical:
    """NaN where it is missing. Numbers are `categorical` only when the user says so."""
    column = columns.find(name)
    if not categorical and (days := _days(column)) is not None:
        columns.notes.append(f"{column.name} is a date, and is taken as a number of days.")
        return days
    if categorical or not looks_numeric(column):
        return _categories(columns, column, announce=not categorical)
    try:
        values = columns.numbers(name)
    except NotANumberError as error:
        if error.particular:
            raise
        advice = f"Correct it or, for categories, write C({column.name})."
        raise NotANumberError(error.cause, advice) from None
    uncoded = as_numbers(pd.Series(values), columns.missing_codes)
    if coded := (np.isnan(uncoded) & ~np.isnan(values)).sum():
        columns.notes.append(
            f"{column.name} has a missing code of the outcome in {coded} rows, used as a number."
        )
    return values


def incomplete(columns: Columns, name: Hashable, absent: Mask, advice: str) -> InputError:
    column = columns.find(name)
    return InputError(
        f"The covariate {column.name} is missing in {absent.sum():,} of {len(column):,} rows "
        f"({rows_named(column, absent)}).{columns.read_as_missing(name, absent)} {advice}"
    )


def _categories(columns: Columns, column: pd.Series, announce: bool) -> pd.Categorical:
    labels = columns.labels(column.name)
    levels = labels.dropna().drop_duplicates()
    if not 1 < len(levels) <= MOST_CATEGORIES:
        raise InputError(
            f"{column.name} has {len(levels):,} categories; it needs 2 to {MOST_CATEGORIES}."
        )
    # Numbers stay numbers, so that a formula can name one as the reference.
    numeric = levels.str.fullmatch(NUMBER).all() and pd.to_numeric(levels).is_unique
    categories = pd.Categorical(labels)
    if numeric:
        categories = categories.rename_categories(pd.to_numeric(categories.categories))
        categories = categories.reorder_categories(categories.categories.sort_values())
    if announce:
        columns.notes.append(
            f"{column.name} is taken as categories: {listed(categories.categories, 6)}."
        )
    return categories


def _days(column: pd.Series) -> Floats | None:
    if pd.api.types.is_numeric_dtype(column) or isinstance(column.dtype, pd.CategoricalDtype):
        return None
    text = column.astype("str").str.strip().replace("", None)
    some = text.dropna()[:1000]
    if 2 * some.str.fullmatch(f"{_ISO_DATE}.*|{_OTHER_DATE}").sum() <= len(some):
        return None
    dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    if (unread := (dates.isna() & text.notna()).to_numpy()).any():
        raise InputError(
            f"{column.name} holds dates, and {text[unread].iloc[0]!r} "
            f"({rows_named(column, unread)}) is not written as year-month-day, such as 2020-01-31. "
            "Write them so, or give a number."
        )
    return ((dates - dates.min()) / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
