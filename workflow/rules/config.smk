# The checked configuration, its grid, and the files that results depend on.

import contextlib
import functools
import os
import re
import sys
import tempfile
import time
from dataclasses import asdict, replace
from pathlib import Path

from snakemake.iocontainers import Wildcards

from nonignorable.errors import InputError
from nonignorable.estimators.interval import t_quantile
from nonignorable.locations import PACKAGE, RESOURCES, WORKFLOW
from nonignorable.pipeline import locks
from nonignorable.pipeline.config import (
    check_own_numbers,
    checked,
    checked_config,
    load_yaml,
    schema_at,
)
from nonignorable.pipeline.config import compared_with, example_data, grids_of, own_functions
from nonignorable.pipeline.own_files import copies_of, record_run
from nonignorable.pipeline.progress import show_only_progress
from nonignorable.pipeline.sources import Sources, digest_of
from nonignorable.pipeline.stamps import all_sources, has_changed_files, note_earlier_run, stamp_of
from nonignorable.pipeline.superseded import DISTURBED, Cell, Replacement, stamps_in
from nonignorable.pipeline.yaml_files import to_yaml
from nonignorable.store.recipe import Recipe
from nonignorable.studies.limits import MOST_SHARED_ROWS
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


@contextlib.contextmanager
def refusing():
    """End the run with a refusal's message alone. Snakemake would add the rule file's lines."""
    try:
        yield
    except InputError as error:
        raise SystemExit(f"nonignorable: {error}") from None


with refusing():
    # Snakemake's own reading may have dropped or changed a setting.
    for file in map(Path, workflow.configfiles):
        load_yaml(file)
    SETTINGS = checked_config(config)
    GRIDS = grids_of(SETTINGS)
    PPMA, PPL = SETTINGS["ppma"], SETTINGS["ppl"]
    PPMA_GRID, PPL_GRID = GRIDS["ppma"], GRIDS["ppl"]
    RECORDS, EXAMPLE_DATA = PPL["growth_hormone"]["records"], example_data(SETTINGS)
    ALL_SOURCES = all_sources(SETTINGS, RULES.parent)
    COPIES = copies_of(SETTINGS)
    if workflow.is_main_process:
        check_own_numbers(SETTINGS, GRIDS)
config.clear()
config.update(SETTINGS)

SEED, RESULTS = config["seed"], Path(config["results_dir"])
REPLICATIONS = {
    "ppma": config["replications"] or ppma_design.PAPER_REPLICATIONS,
    "ppl": config["replications"] or ppl_design.PAPER_REPLICATIONS,
}
