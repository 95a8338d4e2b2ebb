"""Make one shard: python -m nonignorable.studies.worker JOB OUTPUT [CHUNK ...]

About 200 of these start in a run, so each imports only what its own rows need.
"""

import gc
import importlib
import io
import json
import sys
import time
from pathlib import Path

import pyarrow as pa
from pyarrow.json import read_json

from nonignorable.errors import InputError
from nonignorable.studies.jobs import Job, Rows
from nonignorable.studies.shards import Header, read_header, read_shard, write_shard


def simulate(job: Job) -> Rows:
    return importlib.import_module(f"nonignorable.{job.module}").simulate(job)


def make_shard(job: Job, output: Path) -> None:
    began = time.perf_counter()
    table = _as_table(simulate(job))
    write_shard(output, table, Header(job, time.perf_counter() - began))


def join_chunks(job: Job, chunks: list[Path], output: Path) -> None:
    size = len(read_header(chunks[0]).job.replicates)
    parts = zip(chunks, job.chunk_starts(size), strict=True)
    table = pa.concat_tables(read_shard(path, job.chunk(start, size)) for path, start in parts)
    write_shard(output, table, Header(job, sum(read_header(path).seconds for path in chunks)))


def _as_table(rows: Rows) -> pa.Table:
    # Table.from_pylist imports pandas, which would add half again to a job's start-up.
    return read_json(io.BytesIO("\n".join(map(json.dumps, rows)).encode())).combine_chunks()


def main(description: str, output: str, *chunks: str) -> None:
    job = Job.from_json(description)
    if chunks:
        join_chunks(job, [Path(chunk) for chunk in chunks], Path(output))
    else:
        make_shard(job, Path(output))


if __name__ == "__main__":
    # Searching Numba's many objects for cycles, during imports and at exit, costs more than both.
    gc.set_threshold(1_000_000)
    try:
        main(*sys.argv[1:])
    except InputError as error:
        sys.exit(str(error))
    gc.freeze()
