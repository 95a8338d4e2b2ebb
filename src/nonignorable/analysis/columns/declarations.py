"""This module keeps the values that a user has declared to be missing, or to be real."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from nonignorable.analysis.columns.cells import canonical, parse_numbers, texts_of
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Mask
from nonignorable.files.cell_types import LabelledCode, Reasons
from nonignorable.messages import Option
from nonignorable.names import NUMBER, find_column, fold

Codes = str | float | Sequence[str | float]
#: Values, of which any may be written COLUMN=VALUE; or values by their column.
Declaration = Codes | Mapping[Hashable, Codes]


class Declared(NamedTuple):
    """Hold the values that were given to one option, such as `missing_codes`."""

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
