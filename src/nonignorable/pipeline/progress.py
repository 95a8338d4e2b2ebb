"""Showing one line of progress, in place of Snakemake's account of every job."""

import atexit
import logging
import sys

from tqdm import tqdm

#: What Snakemake says between jobs.
_CHATTER = ("Select jobs", "Execute ", "Removing temporary", "Submitted ", "Job rate limit")


def show_only_progress(logger: logging.Logger, jobs: int) -> None:
    """Replace Snakemake's routine messages by a progress bar.

    Warnings and errors still show, and the log under .snakemake/ still has everything.
    """
    # Where the line cannot be redrawn in place, it is written seldom.
    interval = 0.2 if sys.stderr.isatty() else 30
    bar = tqdm(total=jobs, unit="job", smoothing=0, mininterval=interval, maxinterval=interval)
    atexit.register(bar.close)

    def shown(record: logging.LogRecord) -> bool:
        if done := getattr(record, "done", None):
            bar.update(done - bar.n)
            if done == jobs:
                bar.close()
        routine = hasattr(record, "event") or str(record.msg).startswith(_CHATTER)
        if record.levelno <= logging.INFO and routine:
            return False
        bar.clear()
        return True

    for handler in logger.handlers:
        if not isinstance(handler, logging.FileHandler):
            handler.addFilter(shown)
