"""Pooling any analysis of completed data by Rubin's rules."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from nonignorable.analysis.checks import check_range
from nonignorable.errors import InputError
from nonignorable.estimators.interval import p_values, pooled, t_intervals


def pool(
    copies: Iterable[pd.DataFrame],
    analysis: Callable[[pd.DataFrame], tuple[Any, Any]],
    *,
    df: float = math.inf,
    confidence_level: float = 0.95,
) -> pd.DataFrame:
    """Run an analysis on each completed copy, and combine the results by Rubin's rules.

    Parameters
    ----------
    copies : iterable of DataFrame
        The completed data sets, as a result's `completed` gives them, all under one assumption.
    analysis : callable
        A function that takes a copy, and gives estimates and their standard errors: two numbers,
        arrays, Series or dictionaries. Where both have names, they are paired by name.
    df : float, optional
        The analysis's degrees of freedom if nothing were missing; in a survey, the design's.
    confidence_level : float, optional
        The confidence level of every interval.

    Returns
    -------
    DataFrame
        A row for each estimate, with the columns estimate, se, lower, upper, df (Barnard and
        Rubin's), p_value and fmi (the fraction of missing information).

    Examples
    --------
    >>> copies = [pd.DataFrame({"y": [1.0, 2.0, imputed]}) for imputed in (3.0, 9.0)]
    >>> pool(copies, lambda copy: (copy["y"].mean(), copy["y"].sem()))["estimate"].tolist()
    [3.0]
    """
    check_range("The confidence level", confidence_level, 0.5, 0.9999)
    check_range("df", df, 1, math.inf)
    results = [_checked(analysis(copy), number) for number, copy in enumerate(copies, 1)]
    if len(results) < 2:
        raise InputError(f"Pooling needs at least 2 copies, and there are {len(results)}.")
    terms = results[0].index
    for number, result in enumerate(results, 1):
        if set(result.index) != set(terms):
            raise InputError(f"The analysis gives other terms in copy {number} than in the first.")
    estimates, errors = np.transpose([result.loc[terms] for result in results], (2, 0, 1))
    estimate, se, dfs, fmi = pooled(estimates, errors**2, df)
    table = pd.DataFrame(
        t_intervals(estimate, se, dfs, confidence_level),
        terms,
        ["estimate", "se", "lower", "upper"],
    )
    return table.assign(df=dfs, p_value=p_values(estimate, se, dfs), fmi=fmi)


def _checked(result: Any, number: int) -> pd.DataFrame:
    if not isinstance(result, tuple | list) or len(result) != 2 or max(map(np.ndim, result)) > 1:
        raise InputError("The analysis must return a pair: estimates, and their standard errors.")
    estimates, errors = (pd.Series(part, dtype=float) for part in result)
    named = [isinstance(part, pd.Series | Mapping) for part in result]
    if len(errors) == len(estimates) and not all(named):
        index = errors.index if named[1] else estimates.index
        estimates = estimates.set_axis(index)
        errors = errors.set_axis(index)
    if not estimates.index.is_unique or set(estimates.index) != set(errors.index):
        raise InputError("The analysis must give one standard error for each estimate, by name.")
    table = pd.DataFrame({"estimate": estimates, "se": errors.loc[estimates.index]})
    if (bad := ~np.isfinite(table).all(axis=1) | (table["se"] < 0)).any():
        raise InputError(
            f"In copy {number}, the analysis gives no usable estimate and standard error for "
            f"{table.index[bad][0]!r}."
        )
    return table
