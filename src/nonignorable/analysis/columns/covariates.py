"""Covariates as numbers or categories, and the columns of a design or of subgroups."""

import re
from collections.abc import Hashable, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nonignorable.analysis.columns import cells
from nonignorable.analysis.columns.cells import cells_among, not_a_number, parse_numbers, rows_named
from nonignorable.analysis.columns.reader import Columns
from nonignorable.errors import InputError, Option
from nonignorable.estimators.arrays import Floats, Mask
from nonignorable.files.cells import UntypedText
from nonignorable.names import NUMBER, find_column, listed, mentioned_in

#: What a formula says that a variable is, or None if it leaves that to the column's type.
Kind = Literal["numbers", "categories"] | None
MOST_CATEGORIES = 200
_SOME = 500
_DECORATED_NUMBER = r"[-+−(]?[$€£¥]? ?[-+]?\d[\d.,' ]*[%$€£)]?"
_ISO_DATE = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?"
_OTHER_DATE = r"\d{1,4}[-/.](\d\d?|[A-Za-z]{3})[-/.]\d{2,4}( .*)?|\d\d[A-Za-z]{3}\d{4}"
#: A column's name, or its values.
Column = str | ArrayLike | None


def read_covariate(columns: Columns, name: Hashable, kind: Kind) -> Floats | pd.Categorical:
    """Read a covariate as the formula declares it or, failing that, as its column's type does."""
    column = columns.find(name)
    spellings = [] if kind == "categories" else _some_spellings(columns, column)
    if (dates := _dates(columns, column, spellings)) is not None:
        columns.notes.append(f"{column.name} is a date, and is taken as a number of days.")
        return ((dates - dates.min()) / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
    if kind == "categories" or not _holds_numbers(columns, column, spellings, kind):
        return _categories(columns, column, announce=kind != "categories")
    values = columns.numbers(name, otherwise=f" For categories, write C({column.name}).")
    if coded := (columns.is_missing(name, is_outcome=True) & ~np.isnan(values)).sum():
        columns.notes.append(
            f"{column.name} has a missing code of the outcome in {coded} rows, used as a number."
        )
    return values


def incomplete(columns: Columns, name: Hashable, absent: Mask, advice: str) -> InputError:
    """Make the error for a covariate that is missing in the `absent` rows."""
    column = columns.find(name)
    return InputError(
        f"The covariate {column.name} is missing in {absent.sum():,} of {len(column):,} rows "
        f"({cells.rows_named(column, absent)}).",
        columns.hint_if_read_as_missing(name, absent),
        " ",
        advice,
    )


def read_dates(columns: Columns, name: Hashable) -> pd.Series | None:
    """Read a column of dates, or give None if it holds something else."""
    column = columns.find(name)
    return _dates(columns, column, _some_spellings(columns, column))


def _dates(columns: Columns, column: pd.Series, spellings: list[str]) -> pd.Series | None:
    if not _mostly(spellings, f"{_ISO_DATE}.*|{_OTHER_DATE}"):
        return None
    text = columns.labels(column.name)
    dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    if (unread := (dates.isna() & text.notna()).to_numpy()).any():
        raise InputError(
            f"{column.name} holds dates, and {text[unread].iloc[0]!r} "
            f"({cells.rows_named(column, unread)}) is not written as year-month-day, such as "
            "2020-01-31. Write them so, or give a number."
        )
    return dates


def _holds_numbers(columns: Columns, column: pd.Series, spellings: list[str], kind: Kind) -> bool:
    """Say whether a column holds numbers, by its type.

    A column whose values contradict its type is refused.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    if pd.api.types.is_numeric_dtype(column):
        return True
    if spellings and not _mostly(spellings, f"{NUMBER}|{_DECORATED_NUMBER}"):
        return False
    if kind == "numbers":
        return True
    if is_text := cells.is_declared_text(column):
        fault = "is stored as text, but looks like numbers"
        odd = [text for text in spellings if re.search(r"\D", text)]
    else:
        fault = "has leading zeros, as codes do"
        texts = column if isinstance(column.dtype, UntypedText) else cells.texts_of(column)
        missing = columns.missing.values_for(column.name)
        padded = pd.Series(cells.with_leading_zeros(texts), dtype="str")
        odd = padded[~cells_among(padded, missing)].tolist()
    if odd:
        raise InputError(
            f"{column.name} {fault}: {listed(odd, 3)}. Write C({column.name}) for "
            f"categories, or I({column.name}) for numbers."
        )
    return not is_text


def with_measurements_as_numbers(frame: pd.DataFrame, kept: Sequence[str]) -> pd.DataFrame:
    """Store as numbers, in half the memory, the text columns that could be read as nothing else.

    Those are all numbers, have too many values for categories, and are not named in `kept`.
    """
    is_kept, columns = mentioned_in(kept), []
    for name, column in frame.items():
        if isinstance(column.dtype, UntypedText) and not is_kept(str(name)):
            is_varied = len(set(column[:_SOME].tolist())) > MOST_CATEGORIES
            if is_varied and not cells.with_leading_zeros(column):
                values, unread = cells.parse_numbers(column)
                is_exact = not (unread.any() or (np.abs(values) > 1e15).any())
                column = pd.Series(values, column.index, copy=False) if is_exact else column
        columns.append(column)
    smaller = pd.DataFrame(dict(enumerate(columns)), copy=False).set_axis(frame.columns, axis=1)
    smaller.attrs = frame.attrs
    return smaller


def _some_spellings(columns: Columns, column: pd.Series) -> list[str]:
    """Give a text column's distinct cells that are not missing, from rows spread over the data."""
    if pd.api.types.is_numeric_dtype(column) or isinstance(column.dtype, pd.CategoricalDtype):
        return []
    texts = cells.texts_of(column[:: len(column) // _SOME + 1]).drop_duplicates()
    if len(texts) < 3:
        texts = cells.texts_of(column).drop_duplicates()[:_SOME]
    texts = texts[~cells_among(texts, columns.missing.values_for(column.name))]
    return [text for text in texts.tolist() if text.lower() not in cells.MISSING_WORDS]


def _mostly(spellings: list[str], pattern: str) -> bool:
    return 0 < len(spellings) <= 2 * len(list(filter(re.compile(pattern).fullmatch, spellings)))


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
