from pathlib import Path

from nonignorable.pipeline.jobs import job, make_shard
from nonignorable.studies.ppl.growth_hormone import SCHEMA, fit_example


def fit(recipe, replicates):
    return fit_example(Path(snakemake.input.data), recipe.settings, recipe.seed, replicates)


with job(snakemake):
    make_shard(snakemake, fit, SCHEMA)
