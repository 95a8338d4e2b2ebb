"""This module migrates shards of format 1, which have neither key columns nor a checksum."""

from collections import Counter
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from nonignorable.store.recipe import Recipe


def cell_of(settings: dict[str, Any]) -> dict[str, str | None]:
    if "design" in settings:
        design = {key: settings["design"][key] for key in ("scenario", "mechanism")}
        return design | {"n": str(settings["n"]), "lambda_a": settings["lambda"]}
    return {key: str(settings[key]) for key in ("truth", "n", "model") if key in settings}


def whole_rows(content: bytes, recipe: Recipe) -> pa.Table | None:
    """Read a shard's rows, or return None unless every replicate has each of its fits once."""
    try:
        rows = pq.ParquetFile(pa.BufferReader(content)).read().replace_schema_metadata()
        replicates = rows["replicate"].to_pylist()
    except (OSError, ValueError, KeyError):
        return None
    names = [name for name in ("method", "model", "correlation") if name in rows.column_names]
    labels = rows.select(["replicate", *names]).to_pylist()
    counts = Counter(replicates)
    whole = (
        sorted(counts) == list(recipe.replicates)
        and len(set(counts.values())) == 1
        and len({tuple(label.values()) for label in labels}) == len(labels)
    )
    if not whole:
        return None
    if "method" in names and "method" in recipe.settings:
        # A user's method whose name looked like a date was stored as one.
        name = pa.repeat(recipe.settings["method"]["name"], len(rows))
        return rows.set_column(rows.column_names.index("method"), "method", name)
    return rows
