"""The PPMA study against the plain NumPy reference."""

import itertools
import tempfile

import numpy as np

from benchmarks.timing import cost_of, cpu_seconds
from nonignorable.estimators.streams import stream
from nonignorable.studies.ppma.samples import draw_samples
from nonignorable.studies.ppma.simulate import s_ppma
from tests.reference import plain_ppma
from tests.support import DEFAULTS, DESIGNS

SIZES, LAMBDAS = (100, 400), ("0", "1", "inf")


def shard(design, n, lam):
    return (
        f"results/shards/ppma/scenario-{design[0]}/mechanism-{design[1]}/n-{n}/lambda-{lam}.parquet"
    )


def plain_time(cell, replicate):
    entry, n, lam = DESIGNS[cell[0]], cell[1], float(cell[2])
    (data,) = draw_samples(entry.design, n, 0, range(replicate, replicate + 1))
    knots = entry.effort(n, DEFAULTS["ppma"]).knots
    return cpu_seconds(plain_ppma.s_ppma, data.x[0], data.y[0], lam, knots, stream(replicate))


def compiled_time(cell, replicates=64):
    entry, n, lam = DESIGNS[cell[0]], cell[1], cell[2]
    (data,) = draw_samples(entry.design, n, 0, range(replicates))
    states, effort = data.states("S-PPMA", lam), entry.effort(n, DEFAULTS["ppma"])
    return cpu_seconds(s_ppma, data, states, float(lam), effort) / replicates


def single_fit():
    """one S-PPMA fit, plain NumPy against compiled, averaged over the 26 designs"""
    compiled_time(("3A", 100, "0")), compiled_time(("3A", 100, "1"))
    for n, lam in itertools.product(SIZES, LAMBDAS):
        cells = [(design, n, lam) for design in DESIGNS]
        plain, fast = np.mean([(plain_time(cell, 0), compiled_time(cell)) for cell in cells], 0)
        yield f"n = {n}, λ = {lam}: {1e3 * plain:.0f} ms / {1e3 * fast:.2f} ms = {plain / fast:.0f}"


def reproduce(folder, *arguments):
    return cost_of("nonignorable", "reproduce", *arguments, folder=folder)


def compile_kernels():
    with tempfile.TemporaryDirectory() as folder:
        reproduce(folder, "results/tables/ppma/2a.md", "--cores", 1, "--config", "replications=2")


def pipeline():
    """CPU time of `snakemake ppma` against the reference's S-PPMA fits alone, extrapolated"""
    compile_kernels()
    cells = list(itertools.product(DESIGNS, SIZES, LAMBDAS))
    before = sum(plain_time(cell, 0) for cell in cells)
    with tempfile.TemporaryDirectory() as folder:
        run = reproduce(folder, "ppma", "--cores", 2)
        again = reproduce(folder, "--cores", 1, "--force", shard("2A", 400, "1"))
    plain = 1000 * (before + sum(plain_time(cell, 1) for cell in cells)) / 2
    yield f"{plain:,.0f} s / {run.cpu_seconds:.0f} s = {plain / run.cpu_seconds:.1f}"
    yield f"{run.seconds:.0f} s on two cores; the largest process took {run.megabytes:.0f} MB"
    yield f"rerunning one of the slowest cells (2A, n = 400, λ = 1): {again.seconds:.1f} s"


def cores():
    """one core against two, on mechanisms A and C of every scenario"""
    compile_kernels()
    designs = [design for design in DESIGNS if design[-1] in "AC"]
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
    first = None
    for n, replications in [(400, 1000), (400, 10_000), (4000, 1000)]:
        config = ["--config", f"replications={replications}"]
        with tempfile.TemporaryDirectory() as folder:
            cost = reproduce(folder, shard("4C", n, "1"), "--cores", 1, *config)
        first = first or cost.cpu_seconds
        yield (
            f"n = {n}, {replications:,} replications: {cost.cpu_seconds:.1f} s "
            f"(× {cost.cpu_seconds / first:.1f}), {cost.megabytes:.0f} MB"
        )
