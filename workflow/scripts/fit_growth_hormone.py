from functools import partial
from pathlib import Path

from nonignorable.pipeline.jobs import job, make_shard
from nonignorable.studies.ppl.growth_hormone import SCHEMA, fit_example

with job(snakemake):
    recipe = snakemake.params.recipe
    fit = partial(fit_example, Path(snakemake.input.data), recipe.settings, recipe.seed)
    make_shard(snakemake, fit, SCHEMA)
