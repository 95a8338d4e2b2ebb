from nonignorable.pipeline.jobs import job, make_shard
from nonignorable.studies.ppl.generate import SCHEMA
from nonignorable.studies.ppl.simulate import simulate_cell

with job(snakemake):
    make_shard(snakemake, simulate_cell, SCHEMA)
