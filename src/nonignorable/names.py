"""Matching names as people type them."""

import fnmatch
import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from nonignorable.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

#: In a formula, this stands for all other columns.
OTHER_COLUMNS = re.compile(r"(?<![\w.`])\.(?![\w.`])")
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def fold(name: object) -> str:
    """Strip a name of its letter case, Unicode form, extra spaces, and underscores for spaces."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().replace("_", " ").split())


def mentioned_in(texts: Sequence[str]) -> Callable[[str], bool]:
    """Make a test of whether a name is one of `texts`, or stands in one as whole words.

    A name without a letter must be a whole text, or be between backticks. A text may be a pattern.
    """
    folded = list(map(fold, texts))
    patterns = [text for text in texts if re.search(r"[*?\[]", text)]
    everything = "\n".join(folded)

    def is_mentioned(name: str) -> bool:
        if any(matches_pattern(name, pattern) for pattern in patterns):
            return True
        if (name := fold(name)) not in everything:
            return False
        if not any(character.isalpha() for character in name):
            return name in folded or f"`{name}`" in everything
        return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", everything) is not None

    return is_mentioned


def matches_pattern(name: object, pattern: str) -> bool:
    """Say whether a name matches a pattern such as REPWT*, in any letter case."""
    return fnmatch.fnmatchcase(str(name).strip().casefold(), pattern.casefold())


def mentioned_columns(frame: "pd.DataFrame", texts: Sequence[str]) -> list["pd.Series"]:
    """Return the columns that these names or formulas use, or all if they use none."""
    columns = [column for _, column in frame.items()]
    if any(OTHER_COLUMNS.search(text) for text in texts):
        return columns
    is_mentioned = mentioned_in(texts)
    return [column for column in columns if is_mentioned(str(column.name))] or columns


def find_column(frame: "pd.DataFrame", name: Hashable) -> "pd.Series":
    """Find the column with this name or, failing that, with this name in another letter case."""
    if name in frame.columns and isinstance(place := frame.columns.get_loc(name), int):
        return frame.iloc[:, place]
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


def listed(items: Iterable[object], most: int = 12) -> str:
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def refuse_taken(where: str, own: Iterable[str], built_in: Iterable[str]) -> None:
    """Refuse a user's name that is in use already, in any letter case.

    Names become paths, and some file systems ignore letter case.
    """
    taken = {name.lower() for name in built_in}
    for name in own:
        if name.lower() in taken:
            raise InputError(f"{where}.{name}: that name is taken. Choose another.")
        taken.add(name.lower())


def picked(
    where: str, kind: str, spellings: Mapping[str, Iterable[str]], names: Iterable[str] | None
) -> list[str]:
    """Pick the keys of `spellings` that are named, in any letter case, or all if `names` is None.

    The keys keep their own order.
    """
    if names is None:
        return list(spellings)
    wanted = {name.strip().lower(): name for name in names}
    known = {key: set(map(str.lower, words)) for key, words in spellings.items()}
    for name in wanted.keys() - set().union(*known.values()):
        raise InputError(f"{where}: unknown {kind} {wanted[name]!r}. Allowed: {', '.join(known)}.")
    return [key for key, words in known.items() if words & wanted.keys()]


def unaliased(name: str, aliases: Mapping[str, str], known: Iterable[str]) -> str:
    """Give the name that `name` is an alias of, unless it is one of `known` itself."""
    meanings = {fold(alias): meant for alias, meant in aliases.items()}
    return name if fold(name) in map(fold, known) else meanings.get(fold(name), name)
