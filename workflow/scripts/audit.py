from nonignorable.atomic import write_text
from nonignorable.studies.job_log import logged
from nonignorable.studies.plan import Plan
from nonignorable.studies.ppma.performance import audit_coverage

with logged(snakemake.log[0]):
    write_text(snakemake.output[0], audit_coverage(Plan(snakemake.config)).to_csv(index=False))
