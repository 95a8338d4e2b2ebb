from functools import partial
from pathlib import Path

from nonignorable.pipeline.jobs import job, make_shard
from nonignorable.studies.ppl.user_criterion import SCHEMA, simulate_criterion

with job(snakemake), Path(snakemake.log[0]).open("w", encoding="utf-8") as log:
    make_shard(snakemake, partial(simulate_criterion, log=log), SCHEMA)
