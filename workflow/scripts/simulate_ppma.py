from nonignorable.pipeline.jobs import job, make_shard
from nonignorable.studies.ppma.block import draw_samples
from nonignorable.studies.ppma.design import Design, Effort
from nonignorable.studies.ppma.simulate import SCHEMA, fit_all, papers_methods

cell, recipe = snakemake.wildcards, snakemake.params.recipe
design, effort = Design(**recipe.settings["design"]), Effort(**recipe.settings["effort"])


def simulate(replicates):
    samples = draw_samples(design, int(cell.n), recipe.seed, replicates)
    return fit_all(samples, papers_methods(design), cell.lambda_a, effort)


with job(snakemake):
    make_shard(snakemake, simulate, SCHEMA)
