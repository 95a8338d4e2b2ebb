from nonignorable.pipeline.jobs import job, make_shard
from nonignorable.studies.ppl.generate import draw_trials
from nonignorable.studies.ppl.models import priors_of
from nonignorable.studies.ppl.simulate import SCHEMA, fit_all

cell, recipe = snakemake.wildcards, snakemake.params.recipe
arms, priors, draws = (recipe.settings[key] for key in ("arms", "priors", "draws"))


def simulate(replicates):
    trials = draw_trials(cell.truth, arms, int(cell.n), recipe.seed, replicates)
    return fit_all(trials, cell.model, priors_of(priors), draws, recipe.settings["artefact"])


with job(snakemake):
    make_shard(snakemake, simulate, SCHEMA)
