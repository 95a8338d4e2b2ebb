# The checked configuration, and the science in config/.

import functools
import os
import re
import sys
import time
from dataclasses import asdict, replace
from pathlib import Path

from snakemake.exceptions import WorkflowError

from nonignorable.errors import InputError
from nonignorable.locations import PACKAGE
from nonignorable.pipeline import locks
from nonignorable.pipeline.config import (
    checked,
    checked_config,
    designs_of,
    load_scenarios,
    load_truths,
    load_yaml,
    schema_at,
    science_file,
)
from nonignorable.pipeline.progress import show_only_progress
from nonignorable.pipeline.sources import Sources, digest_of
from nonignorable.store.recipe import Recipe
from nonignorable.studies.ppl import design as ppl_design
from nonignorable.studies.ppl import truths
from nonignorable.studies.ppma import design as ppma_design
from nonignorable.studies.ppma import scenarios
from nonignorable.studies.ppma.design import design_name, lambda_label

WORKFLOW = Path(str(workflow.current_basedir)).parent
SCRIPTS, RESOURCES = WORKFLOW / "scripts", WORKFLOW / "resources"
STARTED = time.time()


if Path("config/config.yaml").exists():

    configfile: "config/config.yaml"


try:
    SETTINGS = checked_config(config)
    PPMA, PPL = SETTINGS["ppma"], SETTINGS["ppl"]
    SCENARIOS = load_scenarios(science_file("ppma-scenarios.yaml"))
    PPL_SCIENCE = load_truths(science_file("ppl-truths.yaml"))
    own_truths = checked(PPL["own_truths"], schema_at("truths", file="truths"), "ppl.own_truths")
    ALL_TRUTHS = truths.catalogue(PPL_SCIENCE["truths"], own_truths)
    TRUTHS = truths.choose(ALL_TRUTHS, PPL["truths"])
    CATALOGUE = designs_of(SETTINGS, SCENARIOS)
    DESIGNS = scenarios.choose(CATALOGUE, PPMA["designs"])
    scenarios.check_methods(PPMA["methods"])
    RECORDS = PPL["growth_hormone"]["records"]
    OWN_PUBLISHED = {"ppma": PPMA["published"], "ppl": PPL["published"]}
    for key, file in [("ppl.growth_hormone.records", RECORDS)] + [
        (f"{study}.published", file) for study, file in OWN_PUBLISHED.items()
    ]:
        if file and not Path(file).is_file():
            raise InputError(f"{key}: no file {file}.")
    SCENARIO_FILES = {
        name: [Path(own["file"]).resolve()]
        for name, own in PPMA["scenarios"].items()
        if "file" in own
    }
    METHOD_FILES = {name: Path(own["file"]).resolve() for name, own in PPMA["methods"].items()}
    EXAMPLE_DATA = Path(RECORDS or RESOURCES / "published" / "growth-hormone-moments.csv").resolve()
    # All that anything derived from shards can depend on.
    ALL_SOURCES = Sources.of(
        *SCRIPTS.glob("*.py"),
        *WORKFLOW.glob("rules/*.smk"),
        *RESOURCES.rglob("*.*"),
        *PACKAGE.glob("report/templates/*"),
        *METHOD_FILES.values(),
        *(file for files in SCENARIO_FILES.values() for file in files),
        *(Path(file) for file in OWN_PUBLISHED.values() if file),
        EXAMPLE_DATA,
    )
except InputError as error:
    raise WorkflowError(str(error)) from None
config.clear()
config.update(SETTINGS)

SEED, RESULTS = config["seed"], Path(config["results_dir"]).as_posix()
REPLICATIONS = {
    "ppma": config["replications"] or ppma_design.PAPER_REPLICATIONS,
    "ppl": config["replications"] or ppl_design.PAPER_REPLICATIONS,
}
ERRATA = load_yaml(RESOURCES / "errata.yaml")
