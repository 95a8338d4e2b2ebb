"""Locks that the operating system releases when a run ends, however it ends."""

import contextlib
import fcntl
import os
from pathlib import Path

from nonignorable.errors import InputError

#: Every live run in the working folder holds this, shared.
LIVE_RUNS = Path(".snakemake/nonignorable/live")


def hold(path: Path, *, shared: bool = False) -> int:
    """Lock `path` until the process ends or the returned descriptor is closed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    # Some cluster file systems have no locks. Snakemake's own lock still applies there.
    with contextlib.suppress(OSError):
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            raise InputError(
                "Another run is still at work here. Wait for it, or stop it."
            ) from None
    return descriptor
