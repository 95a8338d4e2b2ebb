"""This module builds the rows that any method of the PPMA study adds to a shard."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.interval import Estimate
from nonignorable.store.recipe import Columns
from nonignorable.studies.factors import columns_of
from nonignorable.studies.ppma.block import Block

SCHEMA = {"replicate": int, "method": str, **dict.fromkeys(Estimate._fields, float)}
SCHEMA |= {"truth": float, "status": str}


def statuses(values: Floats) -> np.ndarray:
    """Return each fit's status, from the fields of an `Estimate` along the last axis.

    A method may give limits and no standard error.
    """
    estimate, se, lower, upper = np.moveaxis(values, -1, 0)
    finite = np.isfinite(estimate) & np.isfinite(lower) & np.isfinite(upper) & (lower <= upper)
    names = np.array(
        ["failed: no finite interval", "ok", "failed: a negative standard error"], object
    )
    return names[np.where(se < 0, 2, finite)]


def rows_of(
    block: Block, methods: Sequence[str], values: Floats, status: np.ndarray
) -> dict[str, Any]:
    """Build a block's columns, from `values` and `status` by replicate and method."""
    levels = columns_of(block.design.levels)
    return {
        "replicate": np.repeat(block.numbers, len(methods)),
        "method": np.tile(np.array(methods, object), len(block.numbers)),
        **dict(zip(Estimate._fields, values.reshape(status.size, -1).T, strict=True)),
        "truth": np.full(status.size, block.design.true_mean),
        "status": status.ravel(),
        **{key: np.full(status.size, level) for key, level in levels.items()},
    }


def joined(parts: Sequence[Mapping[str, Any]]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
