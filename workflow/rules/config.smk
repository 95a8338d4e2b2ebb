# The checked configuration, its grid, and the files that results depend on.

import functools
import os
import re
import sys
import tempfile
import time
from dataclasses import asdict, replace
from pathlib import Path

import yaml
from snakemake.exceptions import WorkflowError

from nonignorable.errors import InputError
from nonignorable.locations import PACKAGE, RESOURCES, WORKFLOW
from nonignorable.pipeline import locks
from nonignorable.pipeline.config import checked, checked_config, load_yaml, schema_at
from nonignorable.pipeline.config import compared_with, existing_file, grids_of, own_functions
from nonignorable.pipeline.jobs import Cell
from nonignorable.pipeline.own_files import copies_of
from nonignorable.pipeline.progress import show_only_progress
from nonignorable.pipeline.sources import Sources, digest_of
from nonignorable.pipeline.superseded import Replacement
from nonignorable.store.recipe import Recipe
from nonignorable.studies.ppl import design as ppl_design
from nonignorable.studies.ppl.grid import CRITERION_SHARD, EXAMPLE_SHARD, PPL_SHARD
from nonignorable.studies.ppma import design as ppma_design
from nonignorable.studies.ppma.design import lambda_label
from nonignorable.studies.ppma.grid import AUDIT_SHARD, PPMA_SHARD
from nonignorable.studies.ppma.grid import LAMBDA_FREE_METHOD_SHARD, METHOD_SHARD

# A module that comes from a URL has no folder, so the installed package's copy stands for it.
RULES = Path(str(workflow.current_basedir))
RULES = RULES if RULES.is_dir() else WORKFLOW / "rules"
SCRIPTS = RULES.parent / "scripts"
STARTED = time.time()


if Path("config/config.yaml").exists():

    configfile: "config/config.yaml"


try:
    SETTINGS = checked_config(config)
    GRIDS = grids_of(SETTINGS)
    PPMA, PPL = SETTINGS["ppma"], SETTINGS["ppl"]
    PPMA_GRID, PPL_GRID = GRIDS["ppma"], GRIDS["ppl"]
    RECORDS = PPL["growth_hormone"]["records"]
    MOMENTS = RESOURCES / "published/growth-hormone-moments.csv"
    EXAMPLE_DATA = existing_file("ppl.growth_hormone.records", RECORDS or MOMENTS)
    # All that anything derived from shards can depend on.
    ALL_SOURCES = Sources.of(
        *SCRIPTS.glob("*.py"),
        *RULES.glob("*.smk"),
        *RESOURCES.rglob("[!.]*.*"),
        *PACKAGE.glob("report/templates/[!.]*"),
        *(Path(own["file"]) for own in own_functions(SETTINGS)),
        *(file for study in GRIDS for file in compared_with(study, SETTINGS).values()),
        EXAMPLE_DATA,
    )
    COPIES = copies_of(SETTINGS)
except InputError as error:
    raise WorkflowError(str(error)) from None
config.clear()
config.update(SETTINGS)

SEED, RESULTS = config["seed"], Path(config["results_dir"])
REPLICATIONS = {
    "ppma": config["replications"] or ppma_design.PAPER_REPLICATIONS,
    "ppl": config["replications"] or ppl_design.PAPER_REPLICATIONS,
}
