"""This tree against another checkout, in which `make setup` has been run."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.library import long_trial
from benchmarks.timing import cost_of

WARM_UP = ["results/tables/ppma/2a.md", "results/tables/ppma/4a.md", "ppl"]
_VISITS = [f"v{k}" for k in range(20)]
_RUN = ["reproduce", "--cores", 2]
#: In order, since each leaves the folder as the next needs it.
TASKS = {
    "snakemake ppl": [*_RUN, "ppl"],
    "snakemake ppma": [*_RUN, "ppma"],
    "the report": _RUN,
    "a run with nothing to do": _RUN,
    "show --rerun": ["show", "2b", "--n", 400, "--lambda", "inf", "--rerun"],
    "dropout with gaps": ["dropout", "../trial.csv", "--visits", *_VISITS, "--arm", "arm"],
}


def against_revision():
    """time here against that of the checkout in the folder OTHER"""
    if "OTHER" not in os.environ:
        yield "skipped: OTHER does not name a checkout"
        return
    pythons = sys.executable, str(Path(os.environ["OTHER"]).absolute() / ".venv/bin/python")
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as parent:

        def costs(name, arguments):
            for side, python in enumerate(pythons):
                (folder := Path(parent, f"{name}-{side}")).mkdir(exist_ok=True)
                yield cost_of("nonignorable", *arguments, folder=folder, python=python)

        # Each side compiles its kernels before it is timed.
        list(costs("warm-up", [*_RUN, *WARM_UP, "--config", "replications=2"]))
        long_trial(rng, 200, gaps=0.05).to_csv(Path(parent, "trial.csv"), index=False)
        list(costs("warm-up", ["dropout", "../trial.csv", "--visits", *_VISITS[:4]]))
        long_trial(rng, 2000, gaps=0.05).to_csv(Path(parent, "trial.csv"), index=False)
        for name, arguments in TASKS.items():
            here, there = costs("timed", arguments)
            yield (
                f"{name}: {here.cpu_seconds:.1f} / {there.cpu_seconds:.1f} CPU s = "
                f"{here.cpu_seconds / there.cpu_seconds:.2f}; "
                f"{here.seconds:.1f} / {there.seconds:.1f} s = {here.seconds / there.seconds:.2f}"
            )
