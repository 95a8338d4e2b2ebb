"""Compiling the kernels once, so that a run's jobs do not each compile them."""

import contextlib
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from nonignorable.estimators.cache import cache_folder
from nonignorable.studies.plan import Plan
from nonignorable.studies.ppma.grid import Cell

_ESTIMATORS = Path(__file__).parents[1] / "estimators"


def compile_once(plan: Plan) -> None:
    """Run one small replicate of each kind, unless that was done for these sources already."""
    jobs = {
        "ppma": [plan.ppma.job(Cell("3A", 100, lam)) for lam in ("0", "1") if plan.ppma.designs],
        "dropout": [plan.ppl.job("MM1", 50, model) for model in ("SM0", "MM2") if plan.ppl.truths],
    }
    for package, samples in jobs.items():
        stamp = cache_folder(_ESTIMATORS / package) / "compiled"
        if not samples or stamp.exists():
            continue
        print(f"Compiling the {package} kernels.", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            for job in samples:
                worker = [sys.executable, "-m", "nonignorable.studies.worker"]
                # A failure is left for the real jobs to report.
                subprocess.run([*worker, replace(job, stop=1).to_json(), f"{folder}/rows"])
        with contextlib.suppress(OSError):
            stamp.touch()
