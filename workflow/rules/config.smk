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
from nonignorable.pipeline.grid import (
    AUDIT_SHARD,
    EXAMPLE_SHARD,
    LAMBDA_FREE_METHOD_SHARD,
    METHOD_SHARD,
    PPL_SHARD,
    PPMA_SHARD,
    Grid,
)
from nonignorable.pipeline.jobs import Cell
from nonignorable.pipeline.progress import show_only_progress
from nonignorable.pipeline.sources import Sources, digest_of
from nonignorable.pipeline.superseded import Replacement
from nonignorable.store.recipe import Recipe
from nonignorable.studies.ppl import design as ppl_design
from nonignorable.studies.ppma import design as ppma_design
from nonignorable.studies.ppma.design import design_name, lambda_label

# A module that comes from a URL has no folder, so the installed package's copy stands for it.
RULES = Path(str(workflow.current_basedir))
RULES = RULES if RULES.is_dir() else WORKFLOW / "rules"
SCRIPTS = RULES.parent / "scripts"
STARTED = time.time()


if Path("config/config.yaml").exists():

    configfile: "config/config.yaml"


try:
    SETTINGS = checked_config(config)
    GRID = Grid(SETTINGS)
    PPMA, PPL = SETTINGS["ppma"], SETTINGS["ppl"]
    COMPARED_WITH = {study: GRID.compared_with(study) for study in GRID.tables}
    SCENARIO_FILES = {
        name: [Path(own["file"]).resolve()]
        for name, own in PPMA["scenarios"].items()
        if "file" in own
    }
    METHOD_FILES = {name: Path(own["file"]).resolve() for name, own in PPMA["methods"].items()}
    # All that anything derived from shards can depend on.
    ALL_SOURCES = Sources.of(
        *SCRIPTS.glob("*.py"),
        *RULES.glob("*.smk"),
        *RESOURCES.rglob("[!.]*.*"),
        *PACKAGE.glob("report/templates/[!.]*"),
        PACKAGE / "pipeline" / "grid.py",
        *METHOD_FILES.values(),
        *(file for files in SCENARIO_FILES.values() for file in files),
        *(file for files in COMPARED_WITH.values() for file in files.values()),
        GRID.example_data,
    )
except InputError as error:
    raise WorkflowError(str(error)) from None
config.clear()
config.update(SETTINGS)

SEED, RESULTS = config["seed"], Path(config["results_dir"])
REPLICATIONS = {
    "ppma": config["replications"] or ppma_design.PAPER_REPLICATIONS,
    "ppl": config["replications"] or ppl_design.PAPER_REPLICATIONS,
}
