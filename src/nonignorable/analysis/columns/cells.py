"""A column's cells as numbers or labels, and the values that a user declares missing or real."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from nonignorable.errors import InputError, Message, Option
from nonignorable.estimators.arrays import Floats, Mask
from nonignorable.files.cells import (
    LabelledCode,
    Reasons,
    UntypedText,
    from_single_precision,
    numbers_in,
)
from nonignorable.names import NUMBER, find_column, fold, listed

#: The last are Stata's and SAS's tagged missing values.
MISSING_WORDS = ["", ".", "na", "nan", "n/a", "#n/a", "null", "<na>"]
#: What spreadsheets write in place of a value: an error, in any language, or a column's overflow.
_ERROR = r"#\S{3,14}[!?]|#(NV|N/[B-Z]|Н/Д|ERROR)|#{3,}|Err:\d{3}"
#: A spreadsheet shortens a number of 12 digits or more in this way.
_SHORTENED = r"\d([.,]\d{1,8})?[eE]\+(1[1-9]|2\d)"
Codes = str | float | Sequence[str | float]
#: Values, of which any may be written COLUMN=VALUE; or values by their column.
Declaration = Codes | Mapping[Hashable, Codes]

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


def refuse_damage(texts: pd.Series, spellings: pd.Series) -> None:
    """Refuse labels that a spreadsheet has damaged, such as #REF! or 1.23E+15.

    `spellings` are the distinct `texts` that the user has not declared to be real.
    """
    for pattern, fault in (
        (_ERROR, "a spreadsheet's error, and not a value. Correct it"),
        (_SHORTENED, "a long number whose last digits are lost. Save that column as text"),
    ):
        if len(damaged := spellings[spellings.str.fullmatch(pattern)]):
            rows = rows_named(texts, texts.isin(damaged).to_numpy())
            raise InputError(
                f"Column {texts.name} has {damaged.iloc[0]!r} ({rows}), which is {fault}."
            )


def one_spelling_each(
    name: Hashable, spellings: Sequence[str], exact: bool | None, notes: list[str]
) -> dict[str, str]:
    """Map each spelling to the first that is the same but for letter case, spaces or zeros.

    Unless the user has said, that is done only for words. In codes such as the genotypes AA and Aa,
    or the sites 1.1 and 1.10, the difference may be the point.
    """
    groups: dict[str, list[str]] = {}
    for spelling in spellings:
        groups.setdefault(spelling if exact else canonical(spelling), []).append(spelling)
    if alike := [group for group in groups.values() if len(group) > 1]:
        shown = listed(map(" = ".join, alike), 6)
        if exact is None and not _are_words(spellings, alike):
            raise InputError(
                f"In {name}, these spellings may be one label or several: {shown}. ",
                Option("exact_labels", True),
                " keeps them apart, and ",
                Option("exact_labels", False),
                " merges them.",
            )
        notes.append(
            Message(
                f"In {name}, these spellings are taken as one label: {shown}. ",
                Option("exact_labels", True),
                " keeps them apart.",
            )
        )
    return {spelling: group[0] for group in groups.values() for spelling in group}


def _are_words(spellings: Sequence[str], alike: list[list[str]]) -> bool:
    words = [word for group in alike for text in group for word in re.split(r"[\W_]+", text)]
    return (
        any(re.search(r"[^\W\d_]{3}", spelling) for spelling in spellings)
        and not any(re.fullmatch(NUMBER, group[0]) for group in alike)
        and all(word in (word.lower(), word.upper(), word.capitalize()) for word in words)
    )


class Declared(NamedTuple):
    """The values that were given to one option, such as `missing_codes`."""

    #: The option that these were given as.
    option: str
    #: Each value with its column, which is None if it has none.
    entries: tuple[tuple[Hashable, str], ...]

    @classmethod
    def of(cls, option: str, given: Declaration | None, frame: pd.DataFrame) -> Self:
        """Read an option's values, and find the columns that they name in `frame`."""
        if isinstance(given, Mapping):
            named = {find_column(frame, name).name: values for name, values in given.items()}
            entries = [(name, value) for name in named for value in _as_texts(named[name])]
        else:
            entries = [_entry(text, frame) for text in _as_texts(() if given is None else given)]
        for _, value in entries:
            if re.fullmatch(r"-?[\d.]+,[\d,.]+", value):
                raise InputError(
                    f"Write the value {value} without a comma, as in 999.9 or 9999, and give "
                    "several values one by one."
                )
        return cls(option, tuple(entries))

    def values_for(self, *names: Hashable) -> list[str]:
        """Give the values of these columns. The name None stands for those without a column."""
        return [value for name, value in self.entries if name in names]

    def and_also(self, values: Iterable[str], column: Hashable = None) -> Option:
        """Give the option that declares these values as well as the present ones."""
        entries = [*self.entries, *((column, value) for value in values)]
        return Option(self.option, [v if name is None else f"{name}={v}" for name, v in entries])


def cells_among(column: pd.Series, values: Sequence[str]) -> Mask:
    """Find the cells that are one of `values`, as a number, a word, or a code's label."""
    if not values:
        return np.zeros(len(column), bool)
    if pd.api.types.is_float_dtype(column):
        return np.isin(parse_numbers(column)[0], numbers_among(values))
    wanted = set(map(canonical, values))
    wanted |= {canonical(c) for c in labelled_codes(column) if canonical(c.label) in wanted}
    places, spellings = pd.factorize(texts_of(column))
    return np.array([canonical(text) in wanted for text in spellings], bool)[places]


def reasons_among(frame: pd.DataFrame, name: Hashable, values: Sequence[str]) -> Mask:
    """Find the cells that a file declares missing by one of `values`, as a code or its label."""
    if "reasons" not in frame.attrs:
        return np.zeros(len(frame), bool)
    reasons = Reasons.of(frame, name)
    return cells_among(reasons["code"], values) | cells_among(reasons["label"], values)


def numbers_among(values: Iterable[str]) -> list[float]:
    return [float(value) for value in map(canonical, values) if re.fullmatch(NUMBER, value)]


def labelled_codes(column: pd.Series) -> list[LabelledCode]:
    cells = column.unique() if column.dtype == object else ()
    return sorted(cell for cell in cells if isinstance(cell, LabelledCode))


def _as_texts(values: Codes) -> list[str]:
    return [str(value).strip() for value in np.atleast_1d(np.asarray(values, dtype=object))]


def _entry(text: str, frame: pd.DataFrame) -> tuple[Hashable, str]:
    name, equals, value = text.partition("=")
    if equals and (fold(name) in map(fold, frame.columns) or name.strip().isidentifier()):
        return find_column(frame, name).name, value.strip()
    return None, text
