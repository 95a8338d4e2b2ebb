"""The shard format: Parquet, with the job that made it in the file's metadata."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from nonignorable.atomic import atomic_path
from nonignorable.errors import InputError
from nonignorable.studies.jobs import Job

FORMAT_VERSION = 1
_KEY = b"nonignorable"


class Header(NamedTuple):
    job: Job
    #: The time that the rows took to compute.
    seconds: float


def write_shard(path: Path, table: pa.Table, header: Header) -> None:
    metadata = {"format_version": FORMAT_VERSION, **asdict(header.job), "seconds": header.seconds}
    with atomic_path(path) as temporary:
        pq.write_table(table.replace_schema_metadata({_KEY: json.dumps(metadata)}), temporary)


def read_header(path: Path) -> Header:
    try:
        stored = json.loads(pq.read_metadata(path).metadata[_KEY])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise _unusable(path, "is truncated, or is not a shard") from error
    version, seconds = stored.pop("format_version"), stored.pop("seconds")
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}. Upgrade nonignorable to read it.")
    return Header(Job(**stored), seconds)


def read_shard(path: Path, job: Job) -> pa.Table:
    """The rows, once it is certain that they are those of `job`."""
    stored = read_header(path).job
    if stored.name != job.name:
        raise _unusable(path, f"holds the rows of another cell, {stored.name}")
    if stored != job:
        raise _unusable(path, "was made with other settings or other code")
    try:
        table = pq.ParquetFile(path).read()
    except (OSError, ValueError) as error:
        raise _unusable(path, "is damaged") from error
    if table.num_rows == 0:
        raise _unusable(path, "has no rows")
    return table


def is_outdated(path: Path, job: Job) -> bool:
    """Whether `path` holds this cell from other settings. Damage is left for `read_shard`."""
    try:
        stored = read_header(path).job
    except InputError:
        return False
    return stored.name == job.name and stored != job


def _unusable(path: Path, fault: str) -> InputError:
    return InputError(
        f"{path} {fault}. To rebuild it, delete it and run the same command again, "
        f"or run: snakemake --cores 1 --force {path}"
    )
