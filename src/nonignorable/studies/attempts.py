"""This module calls a user's method, model or criterion for each replicate, and counts its
failures.
"""

import traceback
from collections.abc import Callable, Sequence
from typing import Any, TextIO

from nonignorable.studies.failures import failure


class Attempts:
    """Call a user's function replicate by replicate, and keep its first traceback."""

    def __init__(self, subject: str, log: TextIO) -> None:
        """Start counting.

        `subject` is such as "The method mine", and failures are written to `log`.
        """
        self._subject, self._log, self._first_traceback = subject, log, ""

    def call(self, replicate: int, function: Callable[[], Any]) -> tuple[Any, str]:
        """Give the function's result and "ok", or None and the cause of its failure."""
        # Written beforehand, since nothing runs after the interpreter has crashed.
        self._write(f"{self._subject} crashed or was stopped in replicate {replicate}.\n")
        try:
            result = function()
        except (Exception, SystemExit) as error:
            self._first_traceback = self._first_traceback or traceback.format_exc()
            return None, failure(error)
        return result, "failed: it returned None" if result is None else "ok"

    def report(self, replicates: Sequence[int], statuses: Sequence[str]) -> None:
        """Print the count of failures and the first of them, if there were any."""
        failures = [pair for pair in zip(replicates, statuses, strict=True) if pair[1] != "ok"]
        message = ""
        if failures:
            message = (
                f"{self._subject} failed on {len(failures):,} of {len(statuses):,} replicates. "
                f"Replicate {failures[0][0]} {failures[0][1]}\n{self._first_traceback}"
            )
            print(message)
        self._write(message)
        self._log.truncate()

    def _write(self, text: str) -> None:
        self._log.seek(0)
        self._log.write(text)
        self._log.flush()
