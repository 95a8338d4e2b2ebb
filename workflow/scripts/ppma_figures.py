import pandas as pd

from nonignorable.comparison.compare import read_numbers
from nonignorable.pipeline.jobs import job
from nonignorable.presentation.plotting import save_each
from nonignorable.studies.ppma.figures import coverage, grid_of, nested_loop, sweep, zip_plots
from nonignorable.studies.ppma.study import PPMA


def fits_of(grid):
    chosen = [
        ("scenario", "in", {*grid.cells["scenario"]}),
        ("n", "in", {*map(int, grid.cells["n"])}),
    ]
    return pd.read_parquet(snakemake.input.replicates, filters=[*chosen, ("replicate", "<", 1000)])


with job(snakemake):
    measures, params = read_numbers(snakemake.input.measures, PPMA), snakemake.params
    figures = {}
    if len(plain := measures[~measures["table"].isin(params.sweeps)]):
        grid = grid_of(plain, params.true_lambdas)
        figures |= {"nested-loop": nested_loop(plain, grid), "coverage": coverage(plain, grid)}
        for n in grid.cells.loc[grid.cells["_right"], "n"].unique():
            right = grid.where(grid.cells["_right"] & (grid.cells["n"] == n))
            figures[f"zip-n{n}"] = zip_plots(fits_of(right), right)
    for table in params.sweeps:
        grid = grid_of(own := measures[measures["table"] == table], {})
        figures[f"sweep-{table}"] = sweep(own)
        figures[f"nested-loop-{table}"] = nested_loop(own, grid)
        figures[f"coverage-{table}"] = coverage(own, grid)
        figures[f"zip-{table}"] = zip_plots(fits_of(grid), grid)
    save_each([figures[name] for name in params.names], snakemake.output.png, snakemake.output.pdf)
