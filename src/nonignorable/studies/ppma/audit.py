"""Running the library's default methods on the study's data sets, to audit their coverage."""

import warnings
from collections.abc import Iterable

import numpy as np

from nonignorable.analysis.mean.api import sensitivity_of_mean
from nonignorable.errors import InputError, UnstableResultWarning
from nonignorable.estimators.streams import stream
from nonignorable.store.recipe import Columns
from nonignorable.studies.ppma import samples
from nonignorable.studies.ppma.samples import Block
from nonignorable.studies.user_code import failure

#: `marked` is 1 where the library marks the row as misfit.
SCHEMA = samples.SCHEMA | {"marked": int}
_METHODS = ("ml", "bayes", "spline", "tilt")


def analyse_all(blocks: Iterable[Block], lam: str) -> Columns:
    with warnings.catch_warnings(action="ignore", category=UnstableResultWarning):
        return samples.joined([_analyse(block, lam) for block in blocks])


def _analyse(block: Block, lam: str) -> Columns:
    values = np.full((len(block.y), len(_METHODS), 5), np.nan)
    refusals = {}
    for k, key in enumerate(block.keys("library", lam)):
        try:
            result = sensitivity_of_mean(
                outcome=block.y[k],
                covariates=block.z[k],
                lambdas=[float(lam)],
                methods=_METHODS,
                rng=stream(*key),
            )
        except InputError as refusal:
            refusals[k] = failure(refusal)
        else:
            values[k] = [(r.estimate, r.se, r.lower, r.upper, r.misfit) for r in result.rows]
    status = samples.statuses(values[..., :4])
    for k, refusal_text in refusals.items():
        status[k] = refusal_text
    rows = samples.rows_of(block, _METHODS, values[..., :4], status)
    return rows | {"marked": values[..., 4].ravel() == 1}
