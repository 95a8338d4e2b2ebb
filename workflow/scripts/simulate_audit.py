from nonignorable.pipeline.jobs import job, make_shard
from nonignorable.studies.ppma.audit import SCHEMA, analyse_all
from nonignorable.studies.ppma.block import draw_samples
from nonignorable.studies.ppma.design import Design

cell, recipe = snakemake.wildcards, snakemake.params.recipe


def simulate(replicates):
    samples = draw_samples(
        Design(**recipe.settings["design"]), int(cell.n), recipe.seed, replicates
    )
    return analyse_all(samples, cell.lambda_a)


with job(snakemake):
    make_shard(snakemake, simulate, SCHEMA)
