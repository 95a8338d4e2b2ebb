"""This module keeps a results folder to one run at a time."""

import atexit
import contextlib
import functools
from pathlib import Path

from filelock import FileLock, Timeout

from nonignorable.errors import InputError


@functools.cache
def hold(results: Path, resuming: bool) -> None:
    """Lock `results` until this process ends, however it ends."""
    lock = FileLock(results / ".lock", blocking=False)
    unfinished = results / ".running"
    # A folder may be read-only, and some cluster file systems have no locks.
    with contextlib.suppress(OSError):
        try:
            lock.acquire()
        except Timeout:
            # On a file system without locks, the lock is a file that outlives a kill.
            raise InputError(
                f"Another run is at work in {results}. Wait, or stop it. If it is gone, delete "
                f"{lock.lock_file}."
            ) from None
        atexit.register(lock.release)
    if unfinished.exists() and not resuming:
        raise InputError(
            f"The last run in {results} did not end. If it was killed, give the same arguments to "
            "`nonignorable resume`. In a module, add --rerun-incomplete and --nolock."
        )
    with contextlib.suppress(OSError):
        unfinished.touch()
        atexit.register(unfinished.unlink, missing_ok=True)
