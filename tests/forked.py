"""Running Snakemake in a fork of a process that has imported its libraries already.

Importing them takes half of a short run, and the tests make over a hundred runs.
"""

import atexit
import multiprocessing
import os
import runpy
import sys
import tempfile
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        *("snakemake.cli", "snakemake.report.html_reporter", "requests", "smart_open", "nbformat"),
        *("jsonschema", "pyarrow.parquet", "scipy.special", "pandas", "polars"),
    ]
)


def run_snakemake(folder, arguments):
    """Do as `python -m snakemake` in `folder`, and give its exit status and all that it printed."""
    with tempfile.NamedTemporaryFile() as output:
        child = _CONTEXT.Process(
            target=_run, args=(folder, arguments, dict(os.environ), output.name)
        )
        child.start()
        child.join()
        return child.exitcode, Path(output.name).read_text()


def _run(folder, arguments, environment, output):
    os.chdir(folder)
    os.environ.update(environment)
    descriptor = os.open(output, os.O_WRONLY | os.O_APPEND)
    for stream in (1, 2):
        os.dup2(descriptor, stream)
    sys.argv = ["snakemake", *arguments]
    try:
        runpy.run_module("snakemake", run_name="__main__")
    finally:
        # A child of multiprocessing skips these, and a run releases its results in one.
        atexit._run_exitfuncs()
