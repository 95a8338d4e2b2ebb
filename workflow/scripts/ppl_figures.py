from nonignorable.comparison.compare import read_numbers
from nonignorable.pipeline.jobs import job
from nonignorable.presentation.plotting import save_each
from nonignorable.studies.ppl.figures import picks
from nonignorable.studies.ppl.study import PPL

with job(snakemake):
    figure = picks(read_numbers(snakemake.input.measures, PPL))
    save_each([figure], snakemake.output.png, snakemake.output.pdf)
