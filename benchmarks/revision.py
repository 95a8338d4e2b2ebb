"""This tree against another checkout, in which `make setup` has been run."""

import os
import re
import sys
import tempfile
from pathlib import Path

from benchmarks.ppma import shard
from benchmarks.timing import cost_of
from nonignorable.locations import CONFIG

WARM_UP = ["results/tables/ppma/2a.md", "results/tables/ppma/4a.md", "ppl"]


def cost(python, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        if arguments[0].endswith(".parquet"):
            # Releases compute different things under the name True.
            scenarios = (CONFIG / "ppma-scenarios.yaml").read_text()
            Path(folder, "config").mkdir()
            Path(folder, "config/ppma-scenarios.yaml").write_text(
                re.sub("true_method.*", "", scenarios)
            )
        return cost_of("nonignorable", "reproduce", *arguments, folder=folder, python=python)


def against_revision():
    """CPU time here against that of the checkout in the folder OTHER"""
    if "OTHER" not in os.environ:
        yield "skipped: OTHER does not name a checkout"
        return
    pythons = sys.executable, str(Path(os.environ["OTHER"]).absolute() / ".venv/bin/python")
    for python in pythons:
        cost(python, *WARM_UP, "--cores", 2, "--config", "replications=2")
    tasks = {f"snakemake {study}": [study, "--cores", 2] for study in ("ppma", "ppl")}
    for design in ("2B", "3A", "5C"):
        target, config = shard(design, 400, "1"), ["replications=10000", "chunk_size=10000"]
        name = f"{design}, n = 400, λ = 1, 10,000 replications"
        tasks[name] = [target, "--cores", 1, "--config", *config]
    for name, arguments in tasks.items():
        here, there = (cost(python, *arguments) for python in pythons)
        yield (
            f"{name}: {here.cpu_seconds:.1f} s / {there.cpu_seconds:.1f} s = "
            f"{here.cpu_seconds / there.cpu_seconds:.2f}; at most {here.megabytes:.0f} MB"
        )
