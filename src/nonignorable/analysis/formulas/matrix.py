"""This module evaluates a formula's terms as a matrix."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic.errors import FormulaicError

from nonignorable.analysis.columns.cells import rows_named
from nonignorable.analysis.formulas.arithmetic import Variable
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats

#: What R's users expect beside formulaic's own.
_FUNCTIONS = {"sqrt": np.sqrt, "abs": np.abs, "log1p": np.log1p}


class Matrix(NamedTuple):
    """Hold a formula's columns, without the intercept."""

    values: Floats
    names: list[str]
    #: How many of the columns each term has.
    sizes: list[int]


def evaluate(
    terms: Any,
    variables: pd.DataFrame,
    frame: pd.DataFrame,
    check_size: Callable[[int, int], None],
) -> Matrix:
    """Evaluate the terms on `variables`, and refuse any value that is not finite.

    Messages name the rows as `frame` does.
    """
    columns = [str(term) for term in terms[1:]]
    if columns and str(terms[0]) == "1" and set(columns) <= set(variables.select_dtypes(float)):
        # Formulaic would take many times as long, and as much memory, to give these back.
        check_size(len(frame), len(columns))
        return Matrix(
            np.column_stack([variables[name] for name in columns]), columns, [1] * len(columns)
        )
    try:
        with np.errstate(all="ignore"):
            # As the formula's context, and not its data, the variables keep their own arithmetic.
            context = _FUNCTIONS | {name: Variable(column) for name, column in variables.items()}
            # The matrix is sparse until its size is known, since interactions can multiply it.
            matrix = terms.get_model_matrix(
                variables[[]], na_action="ignore", output="sparse", context=context
            )
    except (FormulaicError, ValueError, TypeError) as error:
        raise InputError(
            f"The formula cannot be evaluated: {str(error).splitlines()[0]} NumPy's functions are "
            "there as np.sin and the like, and C() makes categories."
        ) from error
    skipped = int(str(terms[0]) == "1")
    spec = matrix.model_spec
    names = list(spec.column_names)[skipped:]
    check_size(len(frame), len(names))
    values = matrix[:, skipped:].toarray().astype(float, copy=False)
    for name, column in zip(names, values.T, strict=True):
        if (undefined := ~np.isfinite(column)).any():
            raise InputError(f"{name} is not finite in {rows_named(frame.iloc[:, 0], undefined)}.")
    return Matrix(values, names, [len(spec.term_indices[term]) for term in terms][skipped:])
