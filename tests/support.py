"""Helpers that several test modules share."""

import contextlib
import os
import re
import subprocess
import sys
import threading
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from nonignorable.cli.pipeline import snakemake_command
from nonignorable.comparison.compare import Notes, read_numbers
from nonignorable.estimators.interval import pooled
from nonignorable.estimators.ppma.imputation import completed_means
from nonignorable.pipeline.config import checked_config, load_scenarios, load_truths, load_yaml
from nonignorable.pipeline.outputs import choices_in_force
from nonignorable.store.assemble import assemble, reusable
from nonignorable.store.recipe import Recipe
from nonignorable.studies.ppl import generate as ppl_rows
from nonignorable.studies.ppl import simulate as ppl
from nonignorable.studies.ppl.design import artefact_of
from nonignorable.studies.ppl.generate import draw_trials
from nonignorable.studies.ppl.simulate import priors_of
from nonignorable.studies.ppma import samples as ppma_rows
from nonignorable.studies.ppma import simulate as ppma
from nonignorable.studies.ppma.design import papers_methods
from nonignorable.studies.ppma.samples import draw_samples
from nonignorable.studies.ppma.scenarios import catalogue
from tests.forked import run_snakemake

_CHDIR = threading.Lock()
ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
RESOURCES = ROOT / "workflow" / "resources"
DEFAULTS = checked_config()
DESIGNS = catalogue(load_scenarios(), {})
TRUTHS, PRIORS, ARTEFACTS = load_truths().values()
NOTES = Notes(
    load_yaml(RESOURCES / "exceptions.yaml"), choices_in_force(RESOURCES / "choices.yaml", DEFAULTS)
)
SIMULATION_PRIORS = priors_of(PRIORS["simulation"])
#: Two cells of the first study alone.
TINY = {
    "replications": 12,
    "ppma": {"designs": ["3A"], "sample_sizes": [100], "lambdas": [0, 1]},
    "ppl": {"truths": []},
}


#: Over this many, `assert_nominal` passes a coverage of 95% and fails one of 88%, 98 times in 100.
REPLICATES = 400


def assert_nominal(coverage):
    assert np.all((np.asarray(coverage) >= 0.915) & (np.asarray(coverage) <= 0.985)), coverage


def pool_mean(y, imputed):
    """The estimate, its standard error, and the fraction of missing information."""
    estimate, se, _, fmi = pooled(*completed_means(y, imputed, np.ones(len(y))), np.inf)
    return estimate, se, fmi


def published(study):
    return read_numbers(RESOURCES / "published" / f"{study.name}.csv", study)


def trial_arms(truth, n, seed=0):
    return next(draw_trials(truth, TRUTHS[truth], n, seed, range(1))).arms


def ppma_shard(entry, n, lam, replicates, seed=2021, options=None, superseded=()):
    """A cell's shard, made without the workflow."""
    design, effort = entry.design, entry.effort(n, DEFAULTS["ppma"] | (options or {}))
    cell = {
        "scenario": design.scenario,
        "mechanism": design.mechanism,
        "n": str(n),
        "lambda_a": lam,
    }
    recipe = Recipe(
        f"ppma/{design.name}-{n}-{lam}",
        *(cell, seed, {"design": asdict(design)}, "", replicates.stop, replicates.start),
    )

    def simulate(wanted):
        samples = draw_samples(design, n, seed, wanted)
        return ppma.fit_all(samples, papers_methods(design), lam, effort)

    return assemble(recipe, simulate, ppma_rows.SCHEMA, kept=reusable(superseded, recipe))


def ppl_shard(truth, n, model, replicates, seed=2021, draws=1000):
    cell = {"truth": truth, "n": str(n), "model": model}
    recipe = Recipe(
        f"ppl/{truth}-{n}-{model}", cell, seed, {}, "", replicates.stop, replicates.start
    )

    def simulate(wanted):
        trials = draw_trials(truth, TRUTHS[truth], n, seed, wanted)
        return ppl.fit_all(trials, model, PRIORS["simulation"], draws, artefact_of(cell, ARTEFACTS))

    return assemble(recipe, simulate, ppl_rows.SCHEMA)


def measures_of(study, table, shards):
    return study.measure(
        table, pd.concat(study.frames_of_shards(shards), ignore_index=True), {}
    ).assign(seed=2021)


def configure(folder, config):
    (folder / "config").mkdir(parents=True, exist_ok=True)
    (folder / "config" / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return folder


def run_module(folder, *arguments, succeeds=True, **environment):
    """Run `python -m` in `folder`, and give all that it printed."""
    result = subprocess.run(
        [sys.executable, "-m", *map(str, arguments)],
        cwd=folder,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert (result.returncode == 0) == succeeds, result.stdout[-6000:]
    return result.stdout


def nonignorable(folder, *arguments, **options):
    return run_module(folder, "nonignorable", *arguments, **options)


def reproduce(folder, *arguments, cores=2, succeeds=True, **environment):
    words = [str(word) for word in ("--cores", cores, *arguments)]
    # Variables such as PYTHONPATH take effect only in a new interpreter.
    if environment or "--slurm" in words:
        return nonignorable(folder, "reproduce", *words, succeeds=succeeds, **environment)
    # Some tests run several at once, and the working folder is shared by all threads.
    with _CHDIR, contextlib.chdir(folder):
        command = snakemake_command(words)
    status, output = run_snakemake(folder, command[4:])
    assert (status == 0) == succeeds, output[-6000:]
    return output


def planned_rules(folder, *arguments, **environment):
    output = reproduce(folder, "--dry-run", "ppma", *arguments, **environment)
    return sorted(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE))


def shard_files(folder):
    shards = folder / "results" / "shards"
    return {str(path.relative_to(shards)): path for path in sorted(shards.rglob("*.parquet"))}


def shard_times(folder):
    return {name: path.stat().st_mtime_ns for name, path in shard_files(folder).items()}


def assert_same_rows(folder, other):
    assert shard_files(folder).keys() == shard_files(other).keys() != set()
    for left, right in zip(shard_files(folder).values(), shard_files(other).values(), strict=True):
        pd.testing.assert_frame_equal(
            pd.read_parquet(left), pd.read_parquet(right), check_exact=True
        )
