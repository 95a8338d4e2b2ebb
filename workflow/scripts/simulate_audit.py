from nonignorable.pipeline.jobs import job, make_shard
from nonignorable.studies.ppma.audit import librarys_methods
from nonignorable.studies.ppma.design import Design
from nonignorable.studies.ppma.simulate import SCHEMA, draw_samples, fit_all

cell, recipe = snakemake.wildcards, snakemake.params.recipe


def simulate(replicates):
    samples = draw_samples(
        Design(**recipe.settings["design"]), int(cell.n), recipe.seed, replicates
    )
    return fit_all(samples, librarys_methods(cell.lambda_a))


with job(snakemake):
    make_shard(snakemake, simulate, SCHEMA)
