"""This module rewrites numbers that have decimal commas or thousands separators."""

import re
from collections.abc import Sequence

import pandas as pd

from nonignorable.errors import InputError
from nonignorable.files.cell_types import may_contain
from nonignorable.messages import Option
from nonignorable.names import mentioned_columns

_OTHER = {".": ",", ",": "."}
_SPACES = " \u00a0\u202f'’"


def _number_pattern(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{_OTHER[mark]}{_SPACES}]\d{{3}})+"
    fraction = re.escape(mark) + r"\d+"
    return rf"[-+−]?(?:(?:{grouped}|\d+)(?:{fraction})?|{fraction})(?:[eE][-+]?\d+)?"


def with_decimal_points(
    frame: pd.DataFrame, wanted: Sequence[str], decimal: str | None, separator: str
) -> pd.DataFrame:
    """Rewrite every number with a decimal point and no grouping. Other text is left alone."""
    if decimal not in (None, *_OTHER):
        raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    columns = [column for _, column in frame.items()]
    used = mentioned_columns(frame, wanted)
    mark = decimal or _evident_mark(used)
    if mark is None and (doubtful := _first_ambiguous(used, separator)):
        # Elsewhere, "1,3" may be a list beside commas, and "2.1" a version beside semicolons.
        mark = _evident_mark(columns)
        if mark is None or (mark, separator) in ((",", ","), (".", ";")):
            raise InputError(
                f"{doubtful} could have a decimal mark or a thousands separator. Say which the "
                "decimal mark is: ",
                Option("decimal", "."),
                " or ",
                Option("decimal", ","),
            )
    if mark is None:
        return frame
    return pd.concat([_rewrite(column, mark) for column in columns], axis=1)


def _evident_mark(columns: list[pd.Series]) -> str | None:
    """Find the decimal mark from the numbers that can be read in only one way, if there are any."""
    examples: dict[str, str] = {}
    for column in columns:
        # Once a decimal point has been seen, only a comma can add any evidence.
        if not may_contain(column, "," if "." in examples else ".,"):
            continue
        marked = column[column.str.contains("[.,]")]
        fits = {mark: marked.str.fullmatch(_number_pattern(mark)) for mark in _OTHER}
        if not (fits["."] | fits[","] | (marked == ".")).all():
            continue
        for mark, other in _OTHER.items():
            if (only := fits[mark] & ~fits[other]).any():
                examples.setdefault(mark, _locate(marked[only]))
    if len(examples) == 2:
        raise InputError(
            f"The file mixes decimal points, as in {examples['.']}, and decimal commas, as in "
            f"{examples[',']}. Use one of the two."
        )
    return next(iter(examples), None)


def _first_ambiguous(columns: list[pd.Series], separator: str) -> str:
    for column in columns:
        if not may_contain(column, ".,"):
            continue
        # Beside commas or spaces a point is a decimal point, unless it looks like 942 and 1.026.
        points = separator not in ", " or column.str.fullmatch(r"[1-9]\d\d").any()
        ambiguous = column.str.fullmatch(rf"[-+−]?[1-9]\d{{0,2}}[{'.,' if points else ','}]\d{{3}}")
        if ambiguous.any():
            return _locate(column[ambiguous])
    return ""


def _rewrite(column: pd.Series, mark: str) -> pd.Series:
    if not may_contain(column, f",{_OTHER[mark]}{_SPACES}"):
        return column
    affected = column.str.contains(f"[,{_OTHER[mark]}{_SPACES}]")
    plain = column.str.replace(f"[{_OTHER[mark]}{_SPACES}]", "", regex=True).str.replace(mark, ".")
    return plain.where(affected & column.str.fullmatch(_number_pattern(mark)), column)


def _locate(cells: pd.Series) -> str:
    return f"{cells.iloc[0]!r} (column {cells.name}, line {cells.index[0]})"
