"""Show a table's cells beside print, computing those that are absent."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nonignorable.atomic import write_text
from nonignorable.cli.pipeline import snakemake_command
from nonignorable.cli.shared import add_format, print_frame
from nonignorable.errors import InputError
from nonignorable.typeset import to_text

if TYPE_CHECKING:
    import pandas as pd

_SHARD_RULES = ["ppma_shard", "method_shard", "lambda_free_method_shard", "ppl_shard"]
_FAILED_LOG = re.compile(r"log: (.+) \(check log")
_WORKFLOW_ERROR = re.compile(r"WorkflowError[^\n]*\n(.*?)(?:\nWildcards:|\Z)", re.DOTALL)


def add_options(parser: argparse.ArgumentParser) -> None:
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
    import yaml

    from nonignorable.comparison.summary import side_by_side
    from nonignorable.pipeline.config import narrowed, settings_of
    from nonignorable.studies.measures import replications_needed
    from nonignorable.studies.registry import STUDIES

    if options.mcse is not None and not options.mcse > 0:
        raise InputError("--mcse must be above 0.")
    if not re.fullmatch(r"\w[\w.-]*", options.table):
        raise InputError(f"{options.table!r} is not the name of a table, such as 2b or S.4.")
    results = options.results or Path(settings_of(None)["results_dir"])
    settings: dict[str, Any] = settings_of(results) | {"results_dir": str(results)}
    if not (recorded := (results / "settings.yaml").exists()):
        _refuse_others_shards(results, settings["seed"])
    numbers = _computed(options, narrowed(settings, options.n, options.lam, options.model))
    if not recorded:
        write_text(results / "settings.yaml", yaml.safe_dump(settings, sort_keys=False))
    study = STUDIES[numbers.pop("study").iloc[0]]
    if options.lam is not None and "lambda_a" not in numbers:
        raise InputError(f"Table {options.table} has no λ.")
    for column, wanted in (("n", options.n), (study.cell[-1], options.model)):
        chosen = numbers[column].str.lower() == str(wanted).lower()
        if wanted is not None and not chosen.any():
            found = ", ".join(numbers[column].unique()) or "none"
            raise InputError(f"Table {options.table} has no {column} {wanted}. It has: {found}.")
        numbers = numbers if wanted is None else numbers[chosen]
    if options.mcse:
        needed = replications_needed(numbers["mcse"], numbers["replications"], options.mcse)
        numbers = numbers.assign(replications_needed=needed)
    table = side_by_side(study, numbers)
    if options.format == "table":
        print(to_text(table))
    else:
        print_frame(numbers, options.format, [table.caption])


def _refuse_others_shards(results: Path, seed: int) -> None:
    from nonignorable.store.shards import read_header

    if results.resolve().parent.name == "superseded":
        raise InputError(f"{results} keeps old shards, which show would replace. Use diff on it.")
    for path in (results / "shards").rglob("[!.]*.parquet"):
        if (found := read_header(path).recipe.seed) != seed:
            raise InputError(
                f"{results} has no settings.yaml, and {path} has seed {found} where the "
                f"configuration has {seed}. Give another --results, or set that seed."
            )


def _computed(options: argparse.Namespace, settings: dict[str, Any]) -> "pd.DataFrame":
    import pandas as pd
    import yaml

    with tempfile.TemporaryDirectory() as folder:
        target, config = Path(folder, "shown", f"{options.table}.parquet"), Path(folder, "c.yaml")
        config.write_text(yaml.safe_dump(settings, sort_keys=False), encoding="utf-8")
        words = [str(target), "--configfile", str(config), "--replace-workflow-config"]
        if options.rerun:
            # Snakemake takes a forced rule without wildcards for a target.
            example = options.table.upper() == "S.2"
            words += ["--forcerun", *(["growth_hormone_shard"] if example else _SHARD_RULES)]
        run = subprocess.run(
            snakemake_command([*words, "--rerun-incomplete"]),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        if run.returncode:
            raise InputError(_cause(run.stdout).strip())
        for line in re.findall(r"^Superseded.*", run.stdout, re.MULTILINE):
            print(line, file=sys.stderr)
        return pd.read_parquet(target)


def _cause(output: str) -> str:
    """Of a failure: a job's log, or else the workflow's refusal, or else all that was said."""
    for log in map(Path, _FAILED_LOG.findall(output)):
        if log.is_file() and (text := log.read_text("utf-8")):
            return text
    refusal = _WORKFLOW_ERROR.search(output)
    return refusal[1] if refusal and "Error in rule" not in output else output
