"""One job for several of a user's methods, which starts Python and draws their data once.

Each method runs in a fork of that job. So it is as much alone as in a job of its own: it cannot
change what another sees, and if it crashes the others go on.
"""

import multiprocessing
import pickle
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from nonignorable.pipeline.jobs import job, job_for, make_shard, observer_of
from nonignorable.pipeline.superseded import Cell, reusable_files
from nonignorable.store.assemble import library_versions
from nonignorable.store.recipe import Columns, Recipe, Schema
from nonignorable.studies.limits import MOST_SHARED_ROWS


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

    def draw_all(own: Any) -> None:
        observer = observer_of(own)
        blocks = list(draw(recipe, recipe.replicates))
        file.write_bytes(pickle.dumps((blocks, observer.used_files() if observer else {})))

    def fit_all(own: Any) -> None:
        with own.log[0].open("w", encoding="utf-8") as log:

            def rows(recipe: Recipe, replicates: range) -> Columns:
                return simulate(
                    recipe,
                    replicates,
                    log,
                    blocks=blocks if replicates == recipe.replicates else None,
                )

            make_shard(own, rows, schema, used)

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
    own = job_for(cell, folder / f"{name}.parquet", folder / f"{name}.log")

    def logged() -> None:
        with job(own):
            work(own)

    # No user's code runs in this process, so it has no threads that a fork would lose.
    child = multiprocessing.get_context("fork").Process(target=logged)
    child.start()
    child.join()
    return child.exitcode == 0
