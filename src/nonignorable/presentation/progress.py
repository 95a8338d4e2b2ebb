"""Showing the progress of a long analysis."""

import threading
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
_DELAY = 2


@contextmanager
def progress_bar(label: str, total: int | None = None) -> Iterator[tqdm]:
    """Show a progress bar, but only on a terminal and once the work has taken two seconds."""
    with tqdm(desc=label, total=total, delay=_DELAY, miniters=0, disable=None, leave=False) as bar:
        # The bar is drawn only on an update, and one step can take long.
        finished = threading.Event()

        def keep_time() -> None:
            while not finished.wait(1.05):
                bar.update(0)

        if not bar.disable:
            threading.Thread(target=keep_time, daemon=True).start()
        try:
            yield bar
        finally:
            finished.set()


def with_progress(items: Iterable[Item], label: str) -> Iterable[Item]:
    with progress_bar(label, len(items) if isinstance(items, Sized) else None) as bar:
        for item in items:
            yield item
            bar.update()
