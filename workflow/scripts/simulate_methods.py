from functools import partial
from pathlib import Path

from nonignorable.pipeline.batches import make_shards
from nonignorable.pipeline.jobs import job
from nonignorable.studies.ppma.block import samples_with_proxies
from nonignorable.studies.ppma.rows import SCHEMA
from nonignorable.studies.ppma.user_method import simulate_method

with job(snakemake):
    simulate = partial(simulate_method, quantile=snakemake.params.quantile)
    folder = Path(snakemake.output[0])
    make_shards(snakemake.params.cells, folder, samples_with_proxies, simulate, SCHEMA)
