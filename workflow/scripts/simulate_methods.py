from functools import partial
from pathlib import Path

from nonignorable.pipeline.jobs import job, make_shards
from nonignorable.studies.ppma.samples import SCHEMA, samples_with_proxies
from nonignorable.studies.ppma.user_method import simulate_method

with job(snakemake):
    simulate = partial(simulate_method, quantile=snakemake.params.quantile)
    folder = Path(snakemake.output[0])
    make_shards(snakemake.params.cells, folder, samples_with_proxies, simulate, SCHEMA)
