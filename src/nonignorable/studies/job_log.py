"""How a workflow script reports a failure."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nonignorable.errors import InputError


@contextmanager
def logged(log: str) -> Iterator[None]:
    """Keep a failure's traceback in `log`. A user's error is shown as its message alone."""
    Path(log).write_text("")
    try:
        yield
    except Exception as error:
        Path(log).write_text(traceback.format_exc(), encoding="utf-8")
        if isinstance(error, InputError):
            sys.exit(str(error))
        raise
