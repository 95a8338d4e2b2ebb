from pathlib import Path

from nonignorable.pipeline.jobs import job, make_shard
from nonignorable.studies.ppma.block import draw_samples
from nonignorable.studies.ppma.design import Design
from nonignorable.studies.ppma.simulate import SCHEMA
from nonignorable.studies.ppma.user_method import fit_users_method
from nonignorable.studies.user_code import load_function

cell, recipe = snakemake.wildcards, snakemake.params.recipe


def simulate(replicates):
    function = load_function(Path(snakemake.input.file), recipe.settings["method"]["function"])
    samples = draw_samples(
        Design(**recipe.settings["design"]), int(cell.n), recipe.seed, replicates
    )
    with Path(snakemake.log[0]).open("w", encoding="utf-8") as log:
        return fit_users_method(samples, cell.method, function, cell.get("lambda_a"), log)


with job(snakemake):
    make_shard(snakemake, simulate, SCHEMA)
