from nonignorable.pipeline.jobs import input_shards, job
from nonignorable.pipeline.outputs import write_parquet
from nonignorable.studies.registry import STUDIES

with job(snakemake):
    study = STUDIES[snakemake.wildcards.study]
    write_parquet(snakemake.output[0], study.each_once(input_shards(snakemake)))
