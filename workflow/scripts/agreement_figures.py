from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import read_comparisons
from nonignorable.presentation.plotting import save_each
from nonignorable.report.agreement_figures import against_published, z_scores

with job(snakemake):
    comparisons = read_comparisons(snakemake.input, snakemake.config)
    figures = [z_scores(comparisons), against_published(comparisons)]
    save_each(figures, snakemake.output.png, snakemake.output.pdf)
