"""This module reads a population's covariate moments, to which a non-probability sample is
adjusted.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from nonignorable.analysis.columns.cells import as_numbers
from nonignorable.analysis.mean.sample import Sample
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.group import Group
from nonignorable.messages import Option
from nonignorable.names import find_column, fold, listed


def population_of(
    sample: Sample, means: Mapping[str, float], covariance: pd.DataFrame | None
) -> Group:
    """Check the population's means and covariance against the sample, and return them."""
    if sample.missing.any():
        raise InputError(
            f"With population means the data must hold respondents only, but {sample.outcome_name} "
            f"is missing in {sample.missing.sum():,} rows."
        )
    given = {fold(name): float(value) for name, value in means.items()}
    if set(given) != {fold(name) for name in sample.covariate_names}:
        raise InputError(
            f"Population means are needed for exactly {listed(sample.covariate_names, 200)}; "
            f"got {listed(means, 200)}."
        )
    for name, column in zip(
        sample.covariate_names, sample.covariates[~sample.has_gap].T, strict=True
    ):
        if not column.min() <= given[fold(name)] <= column.max():
            raise InputError(
                f"The population mean of {name}, {given[fold(name)]:g}, is outside the sample's "
                f"range of {column.min():g} to {column.max():g}. Give shares as fractions."
            )
    target = np.array([given[fold(name)] for name in sample.covariate_names])
    _refuse_impossible_shares(sample, target)
    return Group(np.asarray(1.0), target, _covariance(sample, covariance, target))


def _covariance(sample: Sample, given: pd.DataFrame | None, means: Floats) -> Floats:
    """Return the population's covariance matrix, which only a proportion needs.

    The rows of a `given` one are labelled, or are in the order of its columns.
    """
    names = sample.covariate_names
    if given is None:
        z = sample.covariates[~sample.has_gap]
        # The shares of one covariate's categories determine it.
        if np.isin(z, (0, 1)).all() and z.sum(axis=1).max() == 1:
            return np.diag(means) - np.outer(means, means)
        if sample.is_binary:
            raise InputError(
                "A proportion also needs the population's covariance matrix of "
                f"{listed(names, 200)}: give ",
                Option("population_covariance"),
                ".",
            )
        return np.zeros((len(names), len(names)))
    columns = [find_column(given, name) for name in names]
    order = [label for label in map(fold, given.columns) if label in map(fold, names)]
    rows = order if pd.api.types.is_integer_dtype(given.index) else list(map(fold, given.index))
    if len(given) == len(rows) and set(order) <= set(rows):
        matrix = np.array([as_numbers(column) for column in columns])
        matrix = matrix[:, [rows.index(fold(name)) for name in names]]
        if np.allclose(matrix, matrix.T, 1e-3, 0) and np.linalg.eigvalsh(matrix)[0] > 0:
            return matrix
    raise InputError(
        "The population's covariance matrix must be symmetric and positive definite, with a row "
        f"and a column for each of {listed(names, 200)}."
    )


def _refuse_impossible_shares(sample: Sample, target: Floats) -> None:
    """Refuse shares of mutually exclusive categories that add up to more than 1."""
    z = sample.covariates[~sample.has_gap]
    binary = np.flatnonzero(np.isin(z, (0, 1)).all(axis=0))
    exclusive = z[:, binary].T @ z[:, binary] == 0
    for first in range(len(binary)):
        group = [first]
        for other in range(first + 1, len(binary)):
            if exclusive[other, group].all():
                group.append(other)
        if (total := target[binary[group]].sum()) > 1 + 1e-9:
            raise InputError(
                f"The shares of {listed(sample.covariate_names[k] for k in binary[group])} add up "
                f"to {total:g}, though nobody is in two of them. They cannot exceed 1."
            )
