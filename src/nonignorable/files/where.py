"""Keeping the rows that meet conditions such as PARAMCD=A. A condition is never run as code."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import pandas as pd

from nonignorable.errors import InputError
from nonignorable.names import find_column, fold, listed


class Condition(NamedTuple):
    column: str
    value: str
    wanted: bool

    @classmethod
    def of(cls, text: str) -> Self:
        column, equals, value = text.partition("=")
        if not equals or not column.removesuffix("!").strip() or value.startswith("="):
            raise InputError(f"Write a condition as COLUMN=VALUE or COLUMN!=VALUE, not {text!r}.")
        return cls(column.removesuffix("!").strip(), value.strip(), not column.endswith("!"))


def rows_where(frame: pd.DataFrame, conditions: Sequence[Condition]) -> pd.Series:
    """True for the rows kept. Values for one column are alternatives."""
    keep, allowed = pd.Series(True, frame.index), dict[str, pd.Series]()
    for name, value, wanted in conditions:
        column = find_column(frame, name)
        texts = column.astype("str").fillna("")
        found = [text for text in texts.unique() if _same(text, value)]
        if not found:
            raise InputError(
                f"--where: {column.name} is never {value!r}. Its values are "
                f"{listed(map(repr, texts.unique()))}."
            )
        if wanted:
            allowed[str(column.name)] = texts.isin(found) | allowed.get(str(column.name), False)
        else:
            keep &= ~texts.isin(found)
    for rows in allowed.values():
        keep &= rows
    if conditions and not keep.any():
        raise InputError("--where keeps no row.")
    return keep


def _same(text: str, value: str) -> bool:
    try:
        return float(text) == float(value)
    except ValueError:
        return fold(text) == fold(value)
