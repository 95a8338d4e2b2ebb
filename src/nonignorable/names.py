"""Matching names as people type them."""

import re
import unicodedata
from collections.abc import Iterable

#: In a formula, this stands for all other columns.
OTHER_COLUMNS = re.compile(r"(?<![\w.`])\.(?![\w.`])")


def fold(name: object) -> str:
    """`name` without its letter case, Unicode form, extra spaces, or underscores for spaces."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().replace("_", " ").split())


def is_mentioned(name: str, texts: Iterable[str]) -> bool:
    """Whether `name` is one of `texts` or, if it has a letter, stands as whole words in one."""
    name = fold(name)
    if not any(character.isalpha() for character in name):
        return any(name == fold(text) or f"`{name}`" in text for text in texts)
    return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", fold(text)) for text in texts)


def listed(items: Iterable[object], most: int = 12) -> str:
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
