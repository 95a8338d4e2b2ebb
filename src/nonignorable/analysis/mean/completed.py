"""Copies of a user's data, with the missing outcomes filled in."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from nonignorable.analysis.mean.model import ProxyModel
from nonignorable.analysis.mean.sample import Sample
from nonignorable.arrays import Floats


def completed_outcomes(
    models: Sequence[ProxyModel],
    method: str,
    phi: float,
    count: int,
    bounds: tuple[float, float],
    rows: int,
) -> Iterator[Floats]:
    """For each of the data's `rows`. The first model has every row, and later ones replace some."""
    whole = models[0].sample
    for drawn in zip(*(model.imputations(method, phi, count) for model in models), strict=True):
        values = np.full(rows, np.nan)
        values[whole.rows] = whole.outcome
        for model, imputed in zip(models, drawn, strict=True):
            values[model.sample.rows[model.r :]] = _within(
                imputed, model.weights[model.r :], bounds
            )
        yield values


def copy_with(data: pd.DataFrame, sample: Sample, values: Floats) -> pd.DataFrame:
    """A transformed outcome gets a column of its own, and a binary one keeps its spelling."""
    copy = data.copy(deep=False)
    name = next((c for c in data.columns if str(c) == sample.outcome_name), None)
    if name is None:
        copy[sample.outcome_name] = values
    elif not sample.is_binary:
        column, unused = pd.Series(values, data.index), np.isnan(values)
        copy[name] = (
            column.mask(unused, data[name].to_numpy()).infer_objects() if unused.any() else column
        )
    elif sample.has_other_answers:
        copy[f"{name}={sample.event}"] = values
    else:
        source, unseen = np.arange(len(data)), sample.rows[sample.missing]
        examples = np.array([sample.rows[np.argmax(sample.outcome == value)] for value in (0, 1)])
        source[unseen] = examples[values[unseen].astype(int)]
        copy[name] = data[name].array[source]
    return copy


def _within(values: Floats, weights: Floats, bounds: tuple[float, float]) -> Floats:
    """Cut off at the bounds, after the shift that leaves the mean as it was."""
    mean, (low, high) = np.average(values, weights=weights), bounds
    if low <= values.min() and values.max() <= high:
        return values
    if not low < mean < high:
        return np.full(len(values), np.clip(mean, low, high))
    reach = np.ptp(values)

    def excess(shift: float) -> float:
        return np.average(np.clip(values + shift * reach, low, high), weights=weights) - mean

    return np.clip(values + brentq(excess, -1, 1) * reach, low, high)
