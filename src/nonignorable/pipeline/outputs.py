"""The files that the workflow's scripts pass on to one another, and to the report."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from nonignorable.atomic import atomic_path, write_text
from nonignorable.comparison.compare import Comparison, Notes, compare, read_numbers, selected
from nonignorable.locations import RESOURCES
from nonignorable.pipeline.yaml_files import Config, load_yaml
from nonignorable.presentation.latex import to_latex
from nonignorable.presentation.typeset import Table, from_json, to_json, to_markdown
from nonignorable.report.parts import ReportedRun, failures_table
from nonignorable.store.shards import read_header, read_shards
from nonignorable.studies.measures import SD
from nonignorable.studies.replicates import STUDIES
from nonignorable.studies.study import Study


def write_csv(path: str, frame: pd.DataFrame) -> None:
    write_text(path, frame.to_csv(index=False))


def write_table(output: Any, table: Table, values: pd.DataFrame) -> None:
    """Write a table to a job's outputs, which are named after their formats."""
    write_csv(output.csv, values)
    write_text(output.md, to_markdown(table))
    write_latex(output.tex, table)
    write_text(output.json, to_json(table))


def write_latex(path: str, table: Table) -> None:
    """Write a table as LaTeX, with a label from its path: tables/ppma/3a.tex has tab:ppma-3a."""
    write_text(path, to_latex(table, f"tab:{Path(path).parent.name}-{Path(path).stem}"))


def write_replicates(path: str, study: Study, shards: Sequence[str]) -> None:
    """Write a study's rows one shard at a time, so that the whole need not fit in memory."""
    frames = study.frames_of_shards(read_shards(shards))
    tables = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames)
    first = next(tables, pa.table({}))
    # Factors and diagnostics are columns of only some shards.
    schemas = [first.schema, *map(pq.read_schema, shards)]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    with (
        atomic_path(path) as temporary,
        pq.ParquetWriter(temporary, schema, write_page_checksum=True) as writer,
    ):
        for table in itertools.chain([first], tables):
            padded = pa.concat_tables([schema.empty_table(), table], promote_options="permissive")
            writer.write_table(padded.cast(schema))


def table_rows(study: Study, shards: Iterable[str | Path]) -> pd.DataFrame:
    """Read the rows of these shards, leaving out any that an earlier one had."""
    return pd.concat(study.frames_of_shards(read_shards(shards)), ignore_index=True)


def read_comparisons(files: Any, settings: Config) -> list[Comparison]:
    """Read them from a job's inputs, which are named after their studies."""
    comparisons = []
    for name, study in STUDIES.items():
        numbers = read_numbers(files[name], study)
        sds = read_numbers(files[name + SD], study) if study.prints_sds else numbers[:0]
        comparisons.append(Comparison(_titled(study, settings).keyed_like(numbers), numbers, sds))
    return comparisons


def compare_with_files(
    study: Study, measures: pd.DataFrame, files: Mapping[str, Any], settings: Config
) -> Comparison:
    """Judge `measures` against the files that `config.compared_with` names."""
    if own := files.get("own_published"):
        # Imported here, since only a user's file needs the readers.
        from nonignorable.comparison.published import read_published
        from nonignorable.pipeline.config import grids_of

        published = read_published(Path(own), study, grids_of(settings)[study.name].numbers())
        return compare(
            _titled(study, settings), measures[measures["artefact"] == ""], published, Notes()
        )
    notes = Notes(
        load_yaml(Path(files["exceptions"])), choices_in_force(files["choices"], settings)
    )
    return compare(study, measures, read_numbers(files["published"], study), notes)


def _titled(study: Study, settings: Config) -> Study:
    """Name a study after the user's published table, if that takes the paper's place."""
    return replace(study, title=settings[study.name]["published"] or study.title)


def choices_in_force(file: str | Path, settings: Config) -> list[dict[str, Any]]:
    """Read the reproduction's choices, without those that `settings` replace by others."""
    return [
        choice
        for choice in load_yaml(Path(file))
        if all(
            reduce(getitem, key.split("."), settings) == value
            for key, value in choice.get("setting", {}).items()
        )
    ]


def departures(rows: pd.DataFrame, designs: Mapping[str, Config], settings: Config) -> list[str]:
    """Say where a table departs from the supplement, or from a right computation.

    `rows` have the table's keys, and `designs` has the quirks of each table's design.
    """
    rows = (
        rows.join(pd.DataFrame.from_dict(designs, orient="index"), on="table") if designs else rows
    )
    choices = choices_in_force(RESOURCES / "choices.yaml", settings)
    notes = [*choices, *load_yaml(RESOURCES / "errata.yaml").values()]
    found = (note["departure"] for note in notes if "departure" in note)
    return [each["text"] for each in found if selected(rows, each["where"]).any()]


def read_run(snakemake: Any) -> ReportedRun:
    """Read the settings, figures, failures and shard headers that both kinds of report show."""
    files = snakemake.input
    images = (Path(file).read_bytes() for file in files.figures)
    replicates = {name: file for name in STUDIES if (file := files.get(f"{name}_rows"))}
    return ReportedRun(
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
