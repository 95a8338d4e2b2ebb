from nonignorable.pipeline.jobs import job, read_shards
from nonignorable.pipeline.outputs import write_parquet
from nonignorable.studies.registry import STUDIES

with job(snakemake):
    study = STUDIES[snakemake.wildcards.study]
    write_parquet(snakemake.output[0], study.each_once(read_shards(snakemake.input.shards)))
