from functools import partial
from pathlib import Path

from nonignorable.pipeline.jobs import job, make_shard
from nonignorable.studies.ppl.generate import SCHEMA
from nonignorable.studies.ppl.user_model import simulate_model

with job(snakemake), Path(snakemake.log[0]).open("w", encoding="utf-8") as log:
    make_shard(snakemake, partial(simulate_model, log=log), SCHEMA)
