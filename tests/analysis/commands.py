"""Running a data command, and calling the function behind it with the same options."""

import contextlib
import io
import shlex

import pandas as pd

from nonignorable.cli.main import main
from tests.support import ROOT

INPUTS = ROOT / "tests" / "data" / "inputs"


def run(command, file, options):
    """Give the rows, or None after a refusal; and all that went to standard error."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main([command, str(INPUTS / file), *shlex.split(options), "--format", "csv"])
    return None if status else pd.read_csv(io.StringIO(out.getvalue())), err.getvalue()
