from nonignorable.pipeline.jobs import job, make_shard
from nonignorable.studies.ppma.audit import SCHEMA, analyse_all
from nonignorable.studies.ppma.samples import samples_of


def simulate(recipe, replicates):
    return analyse_all(samples_of(recipe, replicates), recipe.cell["lambda_a"])


with job(snakemake):
    make_shard(snakemake, simulate, SCHEMA)
