import pandas as pd

from nonignorable.comparison.compare import read_numbers
from nonignorable.pipeline.jobs import job
from nonignorable.presentation.plotting import save_each
from nonignorable.studies.ppma.figures import cells_of, coverage, nested_loop, zip_plots
from nonignorable.studies.ppma.study import PPMA
from nonignorable.studies.ppma.sweep_figure import sweep

with job(snakemake):
    measures, sweeps = read_numbers(snakemake.input.measures, PPMA), snakemake.params.sweeps
    plain, figures = measures[~measures["table"].isin(sweeps)], []
    if cells := cells_of(plain, snakemake.params.true_lambdas):
        figures += [nested_loop(plain, cells), coverage(plain, cells)]
    for n in snakemake.params.zip_sizes:
        fits = pd.read_parquet(
            snakemake.input.replicates, filters=[("n", "==", n), ("replicate", "<", 1000)]
        )
        figures.append(zip_plots(fits, [c for c in cells if c.right and c.n == str(n)]))
    figures += [sweep(measures[measures["table"] == table]) for table in sweeps]
    save_each(figures, snakemake.output.png, snakemake.output.pdf)
