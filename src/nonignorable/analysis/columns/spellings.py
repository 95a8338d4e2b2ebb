"""This module merges labels that are spelt almost alike, and refuses damaged ones."""

import re
from collections.abc import Hashable, Sequence

import pandas as pd

from nonignorable.analysis.columns.cells import canonical, rows_named
from nonignorable.errors import InputError
from nonignorable.messages import Message, Option
from nonignorable.names import NUMBER, listed

#: What spreadsheets write in place of a value: an error, in any language, or a column's overflow.
_ERROR = r"#\S{3,14}[!?]|#(NV|N/[B-Z]|Н/Д|ERROR)|#{3,}|Err:\d{3}"
#: A spreadsheet shortens a number of 12 digits or more in this way.
_SHORTENED = r"\d([.,]\d{1,8})?[eE]\+(1[1-9]|2\d)"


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
