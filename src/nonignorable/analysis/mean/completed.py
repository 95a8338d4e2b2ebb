"""This module makes copies of a user's data, with the missing outcomes filled in."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from nonignorable.analysis.mean.sample import Sample
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.mean.model import Bounds, ProxyModel


def completed_outcomes(
    sample: Sample,
    models: Sequence[tuple[ProxyModel, Sample]],
    request: tuple[str, float, int, Bounds],
    rows: int,
) -> Iterator[Floats]:
    """Give the outcome in each of the data's `rows`. Later models replace earlier ones' values."""
    for drawn in zip(*(model.imputations(*request) for model, _ in models), strict=True):
        values = np.full(rows, np.nan)
        values[sample.rows] = sample.outcome
        for (_, part), imputed in zip(models, drawn, strict=True):
            values[part.rows[part.missing]] = imputed
        yield values


def copy_with(data: pd.DataFrame, sample: Sample, values: Floats) -> pd.DataFrame:
    """Copy the data, with `values` as its outcome.

    A transformed outcome gets a column of its own, and a binary one keeps its spelling.
    """
    copy = data.copy(deep=False)
    name = next((c for c in data.columns if str(c) == sample.outcome_name), None)
    if name is None:
        copy[sample.outcome_name] = values
    elif not sample.is_binary:
        column = pd.Series(values, data.index)
        unused = np.isnan(values)
        copy[name] = (
            column.mask(unused, data[name].to_numpy()).infer_objects() if unused.any() else column
        )
    elif sample.has_other_answers:
        copy[f"{name}={sample.event}"] = values
    else:
        source = np.arange(len(data))
        unseen = sample.rows[sample.missing]
        examples = np.array([sample.rows[np.argmax(sample.outcome == value)] for value in (0, 1)])
        source[unseen] = examples[values[unseen].astype(int)]
        copy[name] = data[name].array[source]
    return copy
