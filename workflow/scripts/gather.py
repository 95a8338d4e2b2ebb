from nonignorable.pipeline.jobs import job
from nonignorable.pipeline.outputs import write_replicates
from nonignorable.studies.replicates import STUDIES

with job(snakemake):
    study = STUDIES[snakemake.wildcards.study]
    write_replicates(snakemake.output[0], study, snakemake.input.shards)
