"""This module reads and writes shards: Parquet files with a recipe and a checksum in their
metadata.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from nonignorable.atomic import atomic_path
from nonignorable.errors import InputError
from nonignorable.store import format_1
from nonignorable.store.arrow import with_keys
from nonignorable.store.recipe import Recipe, UsedFiles

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 2
_KEY = b"nonignorable"
#: This stands where the checksum will be, while that is computed.
_BLANK = "0" * 64


class Header(NamedTuple):
    """Hold what a shard's metadata say of how it was made."""

    recipe: Recipe
    #: The time that the rows took to compute.
    seconds: float
    #: The versions of Python and the libraries that computed the rows. Format 1 has none.
    versions: dict[str, str]
    used: UsedFiles


class Shard(NamedTuple):
    """Hold a shard's header and its rows."""

    header: Header
    rows: pa.Table

    def to_frame(self) -> "pd.DataFrame":
        rows = self.rows.to_pandas(use_threads=False)
        rows["seed"] = self.header.recipe.seed
        return rows


class UnusableShard(InputError):
    """Report a shard that is damaged or misplaced, and say how to rebuild it."""

    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(f"{path} {fault}. To rebuild it, delete it and repeat the run's command.")


def write_shard(path: Path, shard: Shard) -> None:
    """Write a shard whole, with a checksum of the entire file in its metadata."""
    recipe, seconds, versions, used = shard.header
    metadata = {"format_version": FORMAT_VERSION, **asdict(recipe)}
    metadata |= {"seconds": seconds, "versions": versions, "used": used, "sha256": _BLANK}
    buffer = pa.BufferOutputStream()
    with pq.ParquetWriter(
        buffer, shard.rows.schema, store_schema=False, write_page_checksum=True
    ) as writer:
        writer.write_table(shard.rows)
        writer.add_key_value_metadata({_KEY: json.dumps(metadata)})
    content = buffer.getvalue().to_pybytes()
    with atomic_path(path) as temporary:
        temporary.write_bytes(_replace_last(content, _BLANK, _checksum(content)))


def read_header(path: Path) -> Header:
    """Read a shard's header alone.

    This is quick but unverified, since the checksum needs the whole file.
    """
    return _header_of(_metadata(path, path), path)


def read_shard(path: Path) -> Shard:
    """Read and verify a shard of any release, and return it in the current format."""
    content = path.read_bytes()
    stored = _metadata(pa.BufferReader(content), path)
    header = _header_of(stored, path)
    if stored["format_version"] == 1:
        rows = format_1.whole_rows(content, header.recipe)
        if rows is None:
            raise UnusableShard(path, "is damaged: rows are unreadable, missing or repeated")
        return Shard(header, with_keys(rows, header.recipe.cell))
    checksum = str(stored.get("sha256"))
    if _checksum(_replace_last(content, checksum, _BLANK)) != checksum:
        raise UnusableShard(path, "is damaged: it has changed since it was written")
    rows = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
    return Shard(header, rows.replace_schema_metadata())


def read_shards(paths: Iterable[str | Path]) -> Iterator[Shard]:
    """Read shards one at a time, refusing any that is damaged or is a copy of another cell."""
    for path in map(Path, paths):
        shard = read_shard(path)
        if not path.as_posix().endswith(f"shards/{shard.header.recipe.name}.parquet"):
            raise UnusableShard(path, f"holds the rows of another cell, {shard.header.recipe.name}")
        yield shard


def _metadata(source: Any, path: Path) -> dict[str, Any]:
    try:
        stored = json.loads(pq.read_metadata(source).metadata[_KEY])
        version = int(stored["format_version"])
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        raise UnusableShard(path, "is truncated or damaged, or is not a shard") from error
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}. Upgrade nonignorable to read it.")
    return stored


def _header_of(stored: dict[str, Any], path: Path) -> Header:
    try:
        if stored["format_version"] == 1:
            stored = stored | {"cell": format_1.cell_of(stored["settings"]), "versions": {}}
        recipe = Recipe(**{field.name: stored[field.name] for field in fields(Recipe)})
        return Header(recipe, stored["seconds"], stored["versions"], stored.get("used", {}))
    except KeyError as error:
        raise UnusableShard(path, "is damaged: its header is incomplete") from error


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _replace_last(content: bytes, old: str, new: str) -> bytes:
    before, _, after = content.rpartition(old.encode(errors="replace"))
    return before + new.encode() + after
