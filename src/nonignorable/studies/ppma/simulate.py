"""This module computes the rows of the paper's methods in one cell of the PPMA study."""

from collections.abc import Iterable, Sequence

import numpy as np

from nonignorable.estimators.interval import Estimate
from nonignorable.estimators.threads import on_one_thread
from nonignorable.store.recipe import Columns, Recipe
from nonignorable.studies.ppma.block import Block, samples_of
from nonignorable.studies.ppma.design import LAMBDA_FREE, Design, Effort, papers_methods
from nonignorable.studies.ppma.methods import BY_NAME
from nonignorable.studies.ppma.rows import joined, rows_of, statuses


def simulate_cell(
    recipe: Recipe, replicates: range, shared: dict[range, list[Block]] | None = None
) -> Columns:
    """Compute a cell's rows. The cells of one design and n may keep their data sets in `shared`."""
    blocks: Iterable[Block] = samples_of(recipe, replicates)
    if shared is not None:
        blocks = shared[replicates] = shared.get(replicates) or list(blocks)
    # A shard that an earlier release stored has all of its design's methods.
    methods = recipe.settings.get("methods") or papers_methods(Design(**recipe.settings["design"]))
    lam = str(recipe.cell["lambda_a"])
    effort = Effort(**recipe.settings["effort"])
    return fit_all(blocks, methods, lam, effort)


@on_one_thread
def fit_all(blocks: Iterable[Block], methods: Sequence[str], lam: str, effort: Effort) -> Columns:
    """Fit the methods to every data set, with a row for each replicate and method."""
    parts = []
    for block in blocks:
        usable = block.has_both_groups
        data = block if usable.all() else block.only(usable)
        values = np.full((len(usable), len(methods), len(Estimate._fields)), np.nan)
        # A degenerate data set gives values that are not finite, and its status says so.
        with np.errstate(all="ignore"):
            for k, method in enumerate(methods):
                if method in block.lambda_free:
                    values[:, k] = block.lambda_free[method]
                    continue
                states = block.states(method, None if method in LAMBDA_FREE else lam)
                if method == "CC":
                    values[:, k] = BY_NAME[method](block, states, float(lam), effort)
                elif usable.any():
                    values[usable, k] = BY_NAME[method](data, states[usable], float(lam), effort)
                if method in LAMBDA_FREE:
                    block.lambda_free[method] = values[:, k]
        status = statuses(values)
        status[~usable[:, None] & (status != "ok")] = block.too_few
        parts.append(rows_of(block, methods, values, status))
    return joined(parts)
