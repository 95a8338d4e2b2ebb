from pathlib import Path

from nonignorable.atomic import write_text
from nonignorable.report.evidence import EVIDENCE
from nonignorable.studies.job_log import logged
from nonignorable.studies.plan import Plan

with logged(snakemake.log[0]):
    plan = Plan(snakemake.config)
    for path in snakemake.output:
        write_text(path, EVIDENCE[Path(path).stem](plan).to_csv(index=False))
