from nonignorable.report.figures import save_figures
from nonignorable.studies.comparison.compare import read_comparisons
from nonignorable.studies.job_log import logged
from nonignorable.studies.plan import Plan

with logged(snakemake.log[0]):
    save_figures(Plan(snakemake.config), read_comparisons(snakemake.input))
