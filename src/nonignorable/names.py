"""Matching names as people type them."""

import fnmatch
import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from nonignorable.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

#: In a formula, this stands for all other columns.
OTHER_COLUMNS = re.compile(r"(?<![\w.`])\.(?![\w.`])")
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def fold(name: object) -> str:
    """`name` without its letter case, Unicode form, extra spaces, or underscores for spaces."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().replace("_", " ").split())


def is_mentioned(name: str, texts: Iterable[str]) -> bool:
    """Whether `name` is one of `texts` or, if it has a letter, stands as whole words in one."""
    if any(re.search(r"[*?\[]", text) and matches_pattern(name, text) for text in texts):
        return True
    name = fold(name)
    if not any(character.isalpha() for character in name):
        return any(name == fold(text) or f"`{name}`" in text for text in texts)
    return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", fold(text)) for text in texts)


def matches_pattern(name: object, pattern: str) -> bool:
    """Say whether a name matches a pattern such as REPWT*, in any letter case."""
    return fnmatch.fnmatchcase(str(name).strip().casefold(), pattern.casefold())


def mentioned_columns(frame: "pd.DataFrame", texts: Sequence[str]) -> list["pd.Series"]:
    """Those that names or formulas use; all, if they use none."""
    columns = [column for _, column in frame.items()]
    if any(OTHER_COLUMNS.search(text) for text in texts):
        return columns
    return [column for column in columns if is_mentioned(str(column.name), texts)] or columns


def find_column(frame: "pd.DataFrame", name: Hashable) -> "pd.Series":
    """The column with this name or, failing that, with this name in another letter case."""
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
    """Names become paths, and some file systems ignore letter case."""
    taken = {name.lower() for name in built_in}
    for name in own:
        if name.lower() in taken:
            raise InputError(f"{where}.{name}: that name is taken. Choose another.")
        taken.add(name.lower())


def picked(
    where: str, kind: str, spellings: Mapping[str, Iterable[str]], names: Iterable[str] | None
) -> list[str]:
    """The keys of `spellings` that are named, in any letter case, or all; in their own order."""
    if names is None:
        return list(spellings)
    wanted = {name.strip().lower(): name for name in names}
    known = {key: set(map(str.lower, own)) for key, own in spellings.items()}
    for name in wanted.keys() - set().union(*known.values()):
        raise InputError(f"{where}: unknown {kind} {wanted[name]!r}. Allowed: {', '.join(known)}.")
    return [key for key, own in known.items() if own & wanted.keys()]


def unaliased(name: str, aliases: Mapping[str, str], known: Iterable[str]) -> str:
    """Give the name that `name` is an alias of, unless it is one of `known` itself."""
    meanings = {fold(alias): meant for alias, meant in aliases.items()}
    return name if fold(name) in map(fold, known) else meanings.get(fold(name), name)
