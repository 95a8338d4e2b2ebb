from functools import partial
from pathlib import Path

from nonignorable.pipeline.jobs import job, make_shard
from nonignorable.studies.ppma.samples import SCHEMA
from nonignorable.studies.ppma.user_method import simulate_method

with job(snakemake), Path(snakemake.log[0]).open("w", encoding="utf-8") as log:
    make_shard(
        snakemake, partial(simulate_method, log=log, quantile=snakemake.params.quantile), SCHEMA
    )
