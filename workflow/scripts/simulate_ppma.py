from functools import partial

from nonignorable.pipeline.jobs import job, job_for, make_shard
from nonignorable.studies.ppma.samples import SCHEMA
from nonignorable.studies.ppma.simulate import simulate_cell

with job(snakemake):
    if cells := snakemake.params.get("cells"):
        simulate = partial(simulate_cell, shared={})
        for cell, output in zip(cells, snakemake.output, strict=True):
            make_shard(job_for(cell, output, snakemake.log[0]), simulate, SCHEMA)
    else:
        make_shard(snakemake, simulate_cell, SCHEMA)
