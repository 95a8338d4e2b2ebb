from nonignorable.atomic import write_text
from nonignorable.studies.comparison.compare import compare
from nonignorable.studies.comparison.summary import summary_markdown
from nonignorable.studies.job_log import logged
from nonignorable.studies.plan import Plan

with logged(snakemake.log[0]):
    study = snakemake.wildcards.study
    numbers = compare(Plan(snakemake.config), study)
    write_text(snakemake.output.numbers, numbers.to_csv(index=False))
    write_text(snakemake.output.summary, summary_markdown({study: numbers}))
