"""This module reads what a report shows, from the inputs of its job."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from nonignorable.presentation.typeset import Table, from_json
from nonignorable.report.failures import failures_table
from nonignorable.report.parts import Run
from nonignorable.store.shards import read_header
from nonignorable.studies.registry import STUDIES


def read_run(snakemake: Any) -> Run:
    """Read the settings, figures, failures and shard headers that both kinds of report show."""
    files = snakemake.input
    images = (Path(file).read_bytes() for file in files.figures)
    replicates = {name: file for name in STUDIES if (file := files.get(f"{name}_rows"))}
    return Run(
        snakemake.config,
        dict(zip(snakemake.params.figures, images, strict=True)),
        failures_table(replicates),
        [read_header(Path(path)) for path in files.shards],
        tables_by_path(files.own_tables),
        tables_by_path(files.paired),
    )


def read_tables(files: Iterable[str]) -> list[Table]:
    return [from_json(Path(file).read_text("utf-8")) for file in files]


def tables_by_path(files: Sequence[str]) -> dict[str, Table]:
    """Read tables, by their paths under tables/ without an ending."""
    names = (f"{Path(file).parent.name}/{Path(file).stem}" for file in files)
    return dict(zip(names, read_tables(files), strict=True))
