"""What every script of the workflow does around its work, for one shard or for a batch.

In a batch, each of a user's methods runs in a fork of the job. So it cannot
change what another sees, and if it crashes the others go on.
"""

import contextlib
import gc
import io
import multiprocessing
import pickle
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from nonignorable.errors import InputError
from nonignorable.pipeline.superseded import Cell, keep_copies, reusable_files
from nonignorable.pipeline.used_files import Observer, scripts_among
from nonignorable.store.assemble import (
    assemble,
    joined_files,
    library_versions,
    reusable,
    still_holds,
)
from nonignorable.store.recipe import Columns, Recipe, Schema, UsedFiles
from nonignorable.store.shards import Shard, write_shard
from nonignorable.studies.factors import MOST_SHARED_ROWS

# A job is short, and searching its libraries' objects for cycles takes longer than importing them.
# Only the scripts import this module, so no other program's collector is touched.
gc.set_threshold(1_000_000)


@contextlib.contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Log the job's failure, and a user's error as its message alone."""
    log = Path(snakemake.log[0])
    log.write_text("")
    gc.freeze()
    gc.set_threshold(50_000)
    # Once glibc has freed one block this large, it keeps freed memory for the next array, and does
    # not return it to the system each time. That saves a tenth of a short job.
    np.empty(30 * 2**20, np.uint8)
    try:
        yield
    except Exception as error:
        print(error, file=sys.stderr)
        text = f"{error}\n" if isinstance(error, InputError) else traceback.format_exc()
        log.write_text(text, encoding="utf-8")
        sys.exit(1)
    gc.freeze()


def make_shard(
    snakemake: Any,
    simulate: Callable[[Recipe, range], Columns],
    schema: Schema,
    used: UsedFiles | None = None,
) -> None:
    """Write the job's shard. `simulate` is asked only for replicates that no file has yet.

    `used` has the files behind any data that were drawn for it by another process.
    """
    cell = snakemake.params.cell
    recipe, observer = cell.recipe, observer_of(snakemake)
    chunks = list(map(Path, snakemake.input.get("chunks", [])))
    # Rows from code that was edited meanwhile must never carry the planned digest.
    cell.sources.verify()
    # A user's function may move to another folder.
    with contextlib.chdir(Path.cwd()):
        kept = [] if chunks else _kept_shards(cell, partial(simulate, recipe), schema)
        header, rows = assemble(recipe, partial(simulate, recipe), schema, chunks, kept)
    cell.sources.verify()
    if observer:
        seen = joined_files(observer.used_files(), used or {})
        header = header._replace(used=joined_files(header.used, seen))
        keep_copies(cell.results, scripts_among(header.used, recipe.function_files))
    write_shard(Path(snakemake.output[0]), Shard(header, rows))


def job_for(cell: Cell, output: Path | str, log: Path | str) -> Any:
    """Stand in for the `snakemake` of one shard's own job, in a job that makes several."""
    return SimpleNamespace(params=SimpleNamespace(cell=cell), input={}, output=[output], log=[log])


def observer_of(snakemake: Any) -> Observer | None:
    """Begin to observe the job's files, if it runs a user's code."""
    cell, began = snakemake.params.cell, Path(snakemake.log[0]).stat().st_ctime_ns
    return Observer(began, cell.sources) if cell.recipe.function_files else None


def _kept_shards(cell: Cell, simulate: Callable[[range], Columns], schema: Schema) -> list[Shard]:
    """Find rows to build on. A user's code may depend on what nobody saw, so its rows are tried."""
    recipe = cell.recipe
    kept = reusable(reusable_files(cell.results, recipe), recipe)
    if kept and recipe.function_files:
        with contextlib.redirect_stdout(io.StringIO()):
            hold = all(still_holds(shard, recipe, simulate, schema) for shard in kept)
        if not hold:
            print(
                f"{recipe.name}: rows kept from an earlier run came out differently when computed "
                "again, so none is reused. Either the code reads something that `depends` should "
                "name, or it has randomness that does not come from rng."
            )
            return []
    if count := len(
        {k for shard in kept for k in shard.header.recipe.replicates} & {*recipe.replicates}
    ):
        print(f"{recipe.name}: reusing {count:,} replicates from superseded/.")
    return kept


def make_shards(
    cells: list[Cell],
    folder: Path,
    draw: Callable[[Recipe, range], Iterable[Any]],
    simulate: Callable[..., Columns],
    schema: Schema,
) -> None:
    """Write each cell's shard and log into `folder`. One that fails leaves only its log."""
    folder.mkdir(parents=True)
    library_versions()
    recipe, file = cells[0].recipe, folder / "data.pickle"

    def draw_all(shard_job: Any) -> None:
        observer = observer_of(shard_job)
        blocks = list(draw(recipe, recipe.replicates))
        file.write_bytes(pickle.dumps((blocks, observer.used_files() if observer else {})))

    def fit_all(shard_job: Any) -> None:
        with shard_job.log[0].open("w", encoding="utf-8") as log:

            def rows(recipe: Recipe, replicates: range) -> Columns:
                return simulate(
                    recipe,
                    replicates,
                    log,
                    blocks=blocks if replicates == recipe.replicates else None,
                )

            make_shard(shard_job, rows, schema, used)

    is_small = recipe.stop * int(str(recipe.cell["n"])) <= MOST_SHARED_ROWS
    is_needed = not all(reusable_files(cell.results, cell.recipe) for cell in cells)
    # If the drawing fails, each method meets the same error and reports it.
    is_drawn = is_small and is_needed and _in_a_fork(draw_all, cells[0], folder)
    blocks, used = pickle.loads(file.read_bytes()) if is_drawn else (None, {})
    file.unlink(missing_ok=True)
    for cell in cells:
        _in_a_fork(fit_all, cell, folder)


def _in_a_fork(work: Callable[[Any], None], cell: Cell, folder: Path) -> bool:
    """Do a shard's work in a process of its own, and say whether it succeeded."""
    name = Path(cell.recipe.name).name
    shard_job = job_for(cell, folder / f"{name}.parquet", folder / f"{name}.log")

    def logged() -> None:
        with job(shard_job):
            work(shard_job)

    # No user's code runs in this process, so it has no threads that a fork would lose.
    child = multiprocessing.get_context("fork").Process(target=logged)
    child.start()
    child.join()
    return child.exitcode == 0
