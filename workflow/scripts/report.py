import yaml

from nonignorable.atomic import write_text
from nonignorable.report.page import render
from nonignorable.studies.comparison.compare import read_comparisons
from nonignorable.studies.job_log import logged
from nonignorable.studies.plan import Plan

with logged(snakemake.log[0]):
    write_text(snakemake.output.settings, yaml.safe_dump(snakemake.config, sort_keys=False))
    page = render(
        Plan(snakemake.config),
        read_comparisons(snakemake.input),
        snakemake.params.defaults,
        audited=bool(snakemake.input.audit),
    )
    write_text(snakemake.output.page, page)
