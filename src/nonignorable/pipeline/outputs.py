"""Reading and writing the files that scripts pass on to one another."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from nonignorable.atomic import atomic_path, write_text
from nonignorable.comparison.compare import Comparison, Notes, read_numbers
from nonignorable.pipeline.config import load_yaml
from nonignorable.studies.registry import STUDIES
from nonignorable.typeset import Table, to_json, to_latex, to_markdown


def write_csv(path: str, frame: pd.DataFrame) -> None:
    write_text(path, frame.to_csv(index=False))


def write_table(output: Any, table: Table, values: pd.DataFrame) -> None:
    """To a job's outputs, which are named after their formats."""
    write_csv(output.csv, values)
    write_text(output.md, to_markdown(table))
    write_text(output.tex, to_latex(table))
    write_text(output.json, to_json(table))


def write_parquet(path: str, frames: Iterable[pd.DataFrame]) -> None:
    """One frame at a time, so that the whole need not fit in memory."""
    tables = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames)
    first = next(tables, pa.table({}))
    with (
        atomic_path(path) as temporary,
        pq.ParquetWriter(temporary, first.schema, write_page_checksum=True) as writer,
    ):
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def read_comparisons(files: Any) -> list[Comparison]:
    """From a job's inputs, which are named after their studies."""
    return [Comparison(study, read_numbers(files[name], study)) for name, study in STUDIES.items()]


def read_notes(exceptions: str | Path, choices: str | Path, errata: str | Path) -> Notes:
    listed, chosen, corrected = (load_yaml(Path(file)) for file in (exceptions, choices, errata))
    return Notes(listed, [*chosen, *corrected.values()])
