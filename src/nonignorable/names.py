"""Matching names as people type them."""

import re
import unicodedata
from collections.abc import Iterable


def fold(name: object) -> str:
    """`name` without its letter case, Unicode form, extra spaces, or underscores for spaces."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().replace("_", " ").split())


def is_mentioned(name: str, texts: Iterable[str]) -> bool:
    """Whether `name` stands as whole words in any of `texts`."""
    pattern = rf"(?<!\w){re.escape(fold(name))}(?!\w)"
    return bool(fold(name)) and any(re.search(pattern, fold(text)) for text in texts)


def listed(items: Iterable[object], most: int = 12) -> str:
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
