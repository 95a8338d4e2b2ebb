"""The rows of one cell of the PPMA study."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.estimators.interval import Estimate
from nonignorable.store.recipe import Columns, Recipe
from nonignorable.studies.ppma.block import Block, draw_samples
from nonignorable.studies.ppma.design import LAMBDA_FREE, METHODS, Design, Effort
from nonignorable.studies.ppma.generate import check_true_mean
from nonignorable.studies.ppma.methods import BY_NAME

SCHEMA = {"replicate": int, "method": str, **dict.fromkeys(Estimate._fields, float)}
SCHEMA |= {"truth": float, "status": str}


def papers_methods(design: Design) -> list[str]:
    return [method for method in METHODS if method != "True" or design.true_method]


def simulate_cell(recipe: Recipe, replicates: range) -> Columns:
    methods = papers_methods(Design(**recipe.settings["design"]))
    lam, effort = str(recipe.cell["lambda_a"]), Effort(**recipe.settings["effort"])
    return fit_all(samples_of(recipe, replicates), methods, lam, effort)


def samples_of(recipe: Recipe, replicates: range) -> Iterable[Block]:
    design, n = Design(**recipe.settings["design"]), int(str(recipe.cell["n"]))
    if recipe.settings["own_scenario"]:
        check_true_mean(design, n)
    return draw_samples(design, n, recipe.seed, replicates)


def fit_all(blocks: Iterable[Block], methods: Sequence[str], lam: str, effort: Effort) -> Columns:
    """A row for each replicate and method."""
    parts = []
    for block in blocks:
        usable = block.has_a_proxy
        data = block if usable.all() else block.only(usable)
        values = np.full((len(usable), len(methods), len(Estimate._fields)), np.nan)
        # A degenerate data set gives values that are not finite, and its status says so.
        with np.errstate(all="ignore"):
            for k, method in enumerate(methods):
                states = block.states(method, None if method in LAMBDA_FREE else lam)
                if method == "CC":
                    values[:, k] = BY_NAME[method](block, states, float(lam), effort)
                elif usable.any():
                    values[usable, k] = BY_NAME[method](data, states[usable], float(lam), effort)
        status = statuses(values)
        status[~usable[:, None] & (status != "ok")] = block.without_a_proxy
        parts.append(rows_of(block, methods, values, status))
    return joined(parts)


def statuses(values: Floats) -> np.ndarray:
    """Of estimates along the last axis. A method may give limits and no standard error."""
    estimate, se, lower, upper = np.moveaxis(values, -1, 0)
    finite = np.isfinite(estimate) & np.isfinite(lower) & np.isfinite(upper) & (lower <= upper)
    names = np.array(
        ["failed: no finite interval", "ok", "failed: a negative standard error"], object
    )
    return names[np.where(se < 0, 2, finite)]


def rows_of(
    block: Block, methods: Sequence[str], values: Floats, status: np.ndarray
) -> dict[str, Any]:
    """`values` and `status` are by replicate and method."""
    return {
        "replicate": np.repeat(block.numbers, len(methods)),
        "method": np.tile(np.array(methods, object), len(block.numbers)),
        **dict(zip(Estimate._fields, values.reshape(status.size, -1).T, strict=True)),
        "truth": np.full(status.size, block.design.true_mean),
        "status": status.ravel(),
    }


def joined(parts: Sequence[Mapping[str, Any]]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
