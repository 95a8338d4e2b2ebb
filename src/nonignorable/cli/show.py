"""Show a table's cells beside the published numbers, computing any cells that are absent."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from nonignorable.atomic import write_text
from nonignorable.cli.pipeline import snakemake_command, snakemake_environment
from nonignorable.cli.shared import add_format, print_frame
from nonignorable.errors import InputError
from nonignorable.names import unaliased
from nonignorable.presentation.typeset import to_text


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add this command's options to its parser."""
    option = parser.add_argument
    option("table", metavar="TABLE", help="such as 2b or S.4")
    option("--n", type=int, help="only this sample size")
    option("--lambda", dest="lam", metavar="L", help="only this λ, and the methods without one")
    option("--model", metavar="M", help="only this model or method")
    option("--rerun", action="store_true", help="compute the cells again")
    option("--results", type=Path, metavar="DIR", help="default: the configuration's results_dir")
    option("--mcse", type=float, metavar="E", help="add the replications that this error needs")
    add_format(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """Compute the cells that are needed, compare them, and print the chosen rows."""
    from nonignorable.pipeline.own_files import working_folder_of

    with working_folder_of(*_settings(options.results)) as settings:
        _show(options, settings)


def _show(options: argparse.Namespace, settings: dict[str, Any]) -> None:
    from nonignorable.comparison.compare import Comparison, means_and_sds
    from nonignorable.comparison.summary import side_by_side
    from nonignorable.pipeline.config import compared_with, grids_of, narrowed
    from nonignorable.pipeline.outputs import compare_with_files, table_rows
    from nonignorable.store.recipe import shard_path
    from nonignorable.studies.measures import replications_needed
    from nonignorable.studies.replicates import STUDIES

    if options.mcse is not None and not options.mcse > 0:
        raise InputError("--mcse must be above 0.")
    grids = grids_of(narrowed(settings, options.n, options.lam, options.model))
    study_name, table_name = _table_named(options.table, grids)
    names = grids[study_name].shards_of(table_name)
    if not names:
        raise InputError(f"Under these settings, table {table_name} has no cells.")
    shards = [shard_path(Path(settings["results_dir"]), name) for name in names]
    _compute(shards, settings, options.rerun)
    study = STUDIES[study_name]
    rows = table_rows(study, shards)
    measures = study.measure(table_name, rows, settings[study_name]).assign(seed=settings["seed"])
    comparison = compare_with_files(study, measures, compared_with(study_name, settings), settings)
    numbers, sds = (rows[rows["verdict"] != "not-run"] for rows in comparison[1:])
    if options.lam is not None and "lambda_a" not in numbers:
        raise InputError(f"Table {options.table} has no λ.")
    method = study.cell[-1]
    model = options.model and unaliased(options.model, study.aliases, numbers[method])
    for column, wanted in {"n": options.n, method: model}.items():
        if wanted is None:
            continue
        found = ", ".join(numbers[column].unique()) or "none"
        numbers, sds = (r[r[column].str.lower() == str(wanted).lower()] for r in (numbers, sds))
        if numbers.empty:
            raise InputError(f"Table {options.table} has no {column} {wanted}. It has: {found}.")
    for rows in (numbers, sds) if options.mcse else ():
        needed = replications_needed(
            rows["mcse"], rows["replications"] + rows["failed"], options.mcse
        )
        rows["replications_needed"] = needed
    comparison = Comparison(comparison.study, numbers, sds)
    table = side_by_side(comparison, measures)
    if options.format == "table":
        print(to_text(table))
    else:
        print_frame(means_and_sds(comparison), options.format, [table.caption])


def _table_named(text: str, grids: dict[str, Any]) -> tuple[str, str]:
    """Find the study and table that a user means, in any letter case."""
    names = [(study, t) for study, grid in grids.items() for t in grid.titles if t != "picks"]
    for spelling in (text.lower(), f"{text.lower()}-a"):
        for study, table in names:
            if table.lower() == spelling:
                return study, table
    raise InputError(f"There is no table {text}. Allowed: {', '.join(t for _, t in names)}.")


def _settings(results: Path | None) -> tuple[dict[str, Any], Path]:
    """Give the settings that `results` was made with, or else those of a run started here."""
    from nonignorable.pipeline.config import settings_of
    from nonignorable.pipeline.superseded import changed_settings

    here = settings_of(None)
    results = (results or Path(here["results_dir"])).expanduser()
    if results.resolve().parent.name == "superseded":
        raise InputError(f"{results} keeps old shards, which show would replace. Use diff on it.")
    settings = settings_of(results)
    if Path("config/config.yaml").exists() and (changed := changed_settings(settings, here)):
        print(
            f"Using the settings of {results}, which differ from config/config.yaml in "
            f"{', '.join(changed)}. To use those, run the pipeline or give a new --results.",
            file=sys.stderr,
        )
    return settings, results


def _compute(shards: list[Path], settings: dict[str, Any], rerun: bool) -> None:
    """Ask the workflow for `shards`, and record the settings if the folder has none yet."""
    from nonignorable.pipeline.config import no_smaller_than
    from nonignorable.pipeline.yaml_files import to_yaml

    is_recorded = (recorded := Path(settings["results_dir"], "settings.yaml")).exists()
    words = [*map(str, shards), "--rerun-incomplete", *(["--force"] if rerun else [])]
    # Snakemake's records would be clutter among the copies of an archive's code.
    is_tidy = Path.cwd().name == "code" and not Path(".snakemake").exists()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "settings.yaml")
        write_text(file, to_yaml(no_smaller_than(shards, settings)))
        # Standard output is kept for the table, and Snakemake's account matters only on failure.
        run = subprocess.run(
            snakemake_command([*words, "--replace-workflow-config", "--configfile", str(file)]),
            stdout=sys.__stderr__,
            stderr=subprocess.PIPE,
            env=snakemake_environment() | {"NONIGNORABLE_BRIEF": "1"},
            errors="replace",
        )
    if is_tidy:
        shutil.rmtree(".snakemake", ignore_errors=True)
    if run.returncode:
        raise InputError(f"The cells could not be computed.\n{run.stderr.strip()}")
    if not is_recorded:
        write_text(recorded, to_yaml(settings))
