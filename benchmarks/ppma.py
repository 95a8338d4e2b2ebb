"""The PPMA study against the plain NumPy reference."""

import itertools
import math
import tempfile
from dataclasses import replace

import numpy as np

from benchmarks.timing import cost_of, cpu_seconds
from nonignorable.streams import stream
from nonignorable.studies.ppma.generate import replicate_sample
from nonignorable.studies.ppma.grid import Cell
from nonignorable.studies.ppma.methods import Effort, Replicate, s_ppma
from tests.reference import plain_ppma
from tests.support import plan_for

GRID = plan_for().ppma


def fit_times(cell, replicate, repeats=0):
    """CPU seconds of one plain fit, and of one compiled fit averaged over `repeats`."""
    design, effort = GRID.entries[cell.design].design, Effort(**GRID.job(cell).settings["effort"])
    data = Replicate(design, replicate_sample(design, cell.n, 0, replicate))
    rng, lam = stream(replicate), float(cell.lam)
    plain = cpu_seconds(plain_ppma.s_ppma, data.x, data.sample.y, lam, effort.knots, rng)
    return plain, sum(cpu_seconds(s_ppma, data, rng, lam, effort) / repeats for _ in range(repeats))


def single_fit():
    """one S-PPMA fit, plain NumPy against compiled, averaged over the 26 designs"""
    fit_times(Cell("3A", 100, "0"), 0, 1), fit_times(Cell("3A", 100, "1"), 0, 1)
    for n, lam in itertools.product(GRID.sample_sizes, GRID.lambdas):
        times = [fit_times(Cell(design, n, lam), 0, 10) for design in GRID.designs]
        plain, fast = np.mean(times, axis=0)
        yield f"n = {n}, λ = {lam}: {1e3 * plain:.0f} ms / {1e3 * fast:.2f} ms = {plain / fast:.0f}"


def reproduce(folder, *arguments):
    return cost_of("nonignorable", "reproduce", *arguments, folder=folder)


def compile_kernels():
    with tempfile.TemporaryDirectory() as folder:
        reproduce(folder, "results/tables/ppma/2a.md", "--cores", 1, "--config", "replications=2")


def pipeline():
    """CPU time of `snakemake ppma` against the reference's S-PPMA fits alone, extrapolated"""
    compile_kernels()
    cells = [cell for design in GRID.designs for cell in GRID.cells(design)]
    before = sum(fit_times(cell, 0)[0] for cell in cells)
    with tempfile.TemporaryDirectory() as folder:
        run = reproduce(folder, "ppma", "--cores", 2)
        shard = f"results/shards/{GRID.job(Cell('2A', 400, '1')).name}.parquet"
        again = reproduce(folder, "--cores", 1, "--force", shard)
    plain = GRID.replications * (before + sum(fit_times(cell, 1)[0] for cell in cells)) / 2
    yield f"{plain:,.0f} s / {run.cpu_seconds:.0f} s = {plain / run.cpu_seconds:.1f}"
    yield f"{run.seconds:.0f} s on two cores; the largest process took {run.megabytes:.0f} MB"
    yield f"rerunning one of the slowest cells (2A, n = 400, λ = 1): {again.seconds:.1f} s"


def cores():
    """one core against two, on mechanisms A and C of every scenario"""
    compile_kernels()
    designs = [design for design in GRID.designs if design[-1] in "AC"]
    costs = []
    for count in (1, 2):
        with tempfile.TemporaryDirectory() as folder:
            config = f"ppma={{designs: {designs}}}"
            costs.append(reproduce(folder, "ppma", "--cores", count, "--config", config))
    one, two = costs
    yield f"{one.seconds:.0f} s / {two.seconds:.0f} s = {one.seconds / two.seconds:.2f}"
    yield f"CPU time: {one.cpu_seconds:.0f} s and {two.cpu_seconds:.0f} s"


def scaling():
    """one job (4C, λ = 1) with ten times the replications or ten times n"""
    compile_kernels()
    base = GRID.job(Cell("4C", 400, "1"))
    jobs = {
        "n = 400, 1000 replications": base,
        "10,000 replications": replace(base, stop=10_000),
        "n = 4000": GRID.job(Cell("4C", 4000, "1")),
    }
    first = math.nan
    for name, job in jobs.items():
        with tempfile.TemporaryDirectory() as folder:
            cost = cost_of("nonignorable.studies.worker", job.to_json(), f"{folder}/rows")
        first = cost.cpu_seconds if job is base else first
        ratio = cost.cpu_seconds / first
        yield f"{name}: {cost.cpu_seconds:.1f} s (× {ratio:.1f}), {cost.megabytes:.0f} MB"
