"""Columns of a user's data frame, as numbers or labels, with errors that name the cell."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from nonignorable.analysis.codes import suspected_codes
from nonignorable.arrays import Floats, Mask
from nonignorable.errors import InputError
from nonignorable.names import NUMBER, find_column, fold, listed
from nonignorable.numerals import numbers_in

MissingCodes = str | float | Sequence[str | float]
_MISSING = ["", ".", "na", "nan", "n/a", "#n/a", "null", "<na>", "._"]
# Stata's and SAS's tagged missing values.
_MISSING += [f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
_DECORATED_NUMBER = r"[-+(]?[$€£¥]? ?[-+]?\d[\d.,' ]*[%$€£)]?"
#: As the reader of labelled files spells a code: "-9 (Refused)".
_LABELLED = re.compile(rf"({NUMBER}) \((.*)\)")


class NotANumberError(InputError):
    """Text where a number belongs. `advice` may be replaced by whoever knows the column's role."""

    def __init__(self, cause: str, advice: str, *, particular: bool = False) -> None:
        super().__init__(f"{cause} {advice}")
        self.cause, self.particular = cause, particular


@dataclass
class Columns:
    """A data frame, the user's word on its values, and notes on how they were read."""

    frame: pd.DataFrame
    #: Further values of the outcome that mean missing.
    missing_codes: MissingCodes = ()
    #: Values that are real, though they look like codes for a missing value.
    keep_values: MissingCodes = ()
    #: Whether labels that differ only in letter case or spaces are different labels.
    exact_labels: bool = False
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.notes += self.frame.attrs.get("notes", [])

    def find(self, name: Hashable) -> pd.Series:
        return find_column(self.frame, name)

    def outcomes(self, *names: Hashable) -> Floats:
        """A column for each name, NaN where missing."""
        columns = [self.find(name) for name in names]
        values = np.column_stack([self._read(column, self.missing_codes) for column in columns])
        self.refuse_codes(values, listed(column.name for column in columns))
        self._note_unused_codes(columns)
        return values

    def outcome_labels(self, name: Hashable) -> pd.Series:
        """An outcome whose values are words."""
        self._note_unused_codes([self.find(name)])
        words, numbers = _read_codes(self.missing_codes)
        labels = self.labels(name)
        return labels.where(~(_text(labels).isin(words) | np.isin(_parse(labels)[0], numbers)))

    def numbers(self, name: Hashable) -> Floats:
        """A column that is not an outcome."""
        column = self.find(name)
        values = self._read(column, ())
        self.refuse_codes(
            values, str(column.name), f"empty those cells; for categories, write C({column.name})"
        )
        return values

    def labels(self, name: Hashable) -> pd.Series:
        """Text, NaN where missing. Typed categories are taken as they are."""
        column = self.find(name)
        if isinstance(column.dtype, pd.CategoricalDtype):
            return column.astype("str").where(column.notna())
        if pd.api.types.is_float_dtype(column):
            column = column.map(lambda value: f"{value:.15g}")
        codes, spellings = pd.factorize(column.astype("str").str.strip("\0").str.strip().fillna(""))
        key = str if self.exact_labels else fold
        kept = set(map(fold, as_list(self.keep_values)))
        groups: dict[str, list[str]] = {}
        for spelling in spellings[np.argsort(-np.bincount(codes), kind="stable")]:
            if fold(spelling) not in _MISSING or fold(spelling) in kept:
                groups.setdefault(key(spelling), []).append(spelling)
        if merged := [" = ".join(group) for group in groups.values() if len(group) > 1]:
            self.notes.append(
                f"In {column.name}, these spellings are taken as one label: {listed(merged, 6)}. "
                "--exact-labels keeps them apart."
            )
        labels = np.array([groups.get(key(text), [None])[0] for text in spellings], dtype=object)
        return pd.Series(labels[codes], column.index, dtype="str", name=column.name)

    def read_as_missing(self, name: Hashable, rows: Mask) -> str:
        """A sentence for when those rows are not empty, but are spelt like a missing value."""
        words = [text for text in self.find(name)[rows].dropna().astype(str) if text.strip(" .")]
        if not words:
            return ""
        return f" {words[0]} was read as missing; if it is a real level, give --keep {words[0]}."

    def _note_unused_codes(self, columns: list[pd.Series]) -> None:
        if unused := [code for code in as_list(self.missing_codes) if not _occurs(code, columns)]:
            self.notes.append(f"The missing code {listed(unused)} never occurs in the outcome.")

    def _read(self, column: pd.Series, missing_codes: MissingCodes) -> Floats:
        try:
            return as_numbers(column, missing_codes)
        except NotANumberError as error:
            has_number = [
                _text(row).str.fullmatch(NUMBER).any() for _, row in self.frame[:4].iterrows()
            ]
            if self.frame.index.name and any(has_number) and (count := has_number.index(True)):
                advice = (
                    "If that is more of the header, such as labels or units, give "
                    f"--skip-rows {count}."
                )
                raise NotANumberError(error.cause, advice, particular=True) from None
            raise

    def refuse_codes(self, values: Floats, name: str, remedy: str = "give --missing {}") -> None:
        kept = _read_codes(self.keep_values)[1]
        if codes := suspected_codes(values[~np.isin(values, kept)]):
            typed = " ".join(f"{code:.7g}" for code in codes)
            raise InputError(
                f"{name} is {listed(typed.split())} in {np.isin(values, codes).sum():,} cells, far "
                "from its other values. If that stands for a missing value, "
                f"{remedy.format(typed)}; if it is real, give --keep {typed} (in Python, "
                "missing_codes and keep_values)."
            )


def rows_named(column: pd.Series, rows: Mask, most: int = 5) -> str:
    """Such as "line 7" or "lines 7, 9 and 12 more"."""
    unit = str(column.index.name) if column.index.name in ("line", "subject") else "row"
    labels = column.index[rows]
    return f"{unit if len(labels) == 1 else unit + 's'} {listed(labels, most)}"


def as_numbers(column: pd.Series, missing_codes: MissingCodes = ()) -> Floats:
    """NaN where a value is missing. Any other text is refused."""
    words, numbers = _read_codes(missing_codes)
    values, not_numbers = _parse(column, words)
    if not_numbers.any():
        texts = _text(column[not_numbers])
        declared = [text for text in texts.unique() if _is_declared(text, words, numbers)]
        not_numbers[not_numbers] = ~texts.isin(declared)
    if not_numbers.any():
        raise _not_a_number(column, not_numbers)
    return np.where(np.isin(values, numbers), np.nan, values)


def looks_numeric(column: pd.Series) -> bool:
    """Whether most values are numbers, if only with a comma, currency or per cent sign."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    if pd.api.types.is_numeric_dtype(column):
        return True
    text = _text(column[:: len(column) // 2000 + 1])
    text = text[~text.isin(_MISSING)]
    return 2 * text.str.fullmatch(f"(?:{NUMBER}|{_DECORATED_NUMBER})").sum() >= len(text)


def _not_a_number(column: pd.Series, rows: Mask) -> NotANumberError:
    texts = [str(cell) for cell in column[rows].unique()]
    cause = (
        f"Column {column.name} has {texts[0]!r}, which is not a number "
        f"({rows_named(column, rows)})."
    )
    if isinstance(column.dtype, pd.CategoricalDtype):
        advice = (
            f"Its values are labels: {listed(column.cat.categories)}. If they are points on a "
            "scale, read their numbers with --no-value-labels, and declare any that is not an "
            "answer with --missing."
        )
    elif codes := [found[1] for found in map(_LABELLED.fullmatch, texts) if found]:
        advice = (
            f"If the outcome is missing there, give --missing {' '.join(codes)}. If these are real "
            "values, give --no-value-labels."
        )
    elif any(re.fullmatch(r"(about |approx\W*|\W*)\d[\d\W]*", text) for text in texts):
        return NotANumberError(cause, "Write it as a plain number.")
    else:
        advice = "Correct it or, if it stands for a missing outcome, declare it with --missing"
        return NotANumberError(cause, f"{advice} (in Python, missing_codes).")
    return NotANumberError(cause, advice, particular=True)


def _is_declared(text: str, words: list[str], numbers: Floats) -> bool:
    found = _LABELLED.fullmatch(text)
    return found is not None and (float(found[1]) in numbers or found[2] in words)


def _occurs(code: str | float, columns: list[pd.Series]) -> bool:
    words, numbers = _read_codes(code)
    for column in columns:
        values, not_numbers = _parse(column)
        texts = _text(column[not_numbers]).unique()
        if np.isin(values, numbers).any() or words[0] in _MISSING:
            return True
        if any(text in words or _is_declared(text, words, numbers) for text in texts):
            return True
    return False


def as_list(codes: MissingCodes) -> list[str | float]:
    return np.atleast_1d(np.asarray(codes, dtype=object)).tolist()


def _read_codes(missing_codes: MissingCodes) -> tuple[list[str], Floats]:
    """The codes as text, and the values that they may be stored as."""
    if not as_list(missing_codes):
        return [], np.empty(0)
    codes = _text(pd.Series(as_list(missing_codes), dtype=object))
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
    values = numbers_in(text)
    unread = np.isnan(values)
    unread[unread] = ~text[unread].isin([*_MISSING, *codes])
    return values, unread | np.isinf(values)
