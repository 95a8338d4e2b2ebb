"""The progress bar."""

from collections.abc import Iterable, Sized
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress_bar(label: str, total: int | None = None) -> tqdm:
    """Shown only on a terminal, and only once the work has taken two seconds."""
    return tqdm(desc=label, total=total, delay=2, disable=None, leave=False)


def with_progress(items: Iterable[Item], label: str) -> Iterable[Item]:
    with progress_bar(label, len(items) if isinstance(items, Sized) else None) as bar:
        for item in items:
            yield item
            bar.update()
