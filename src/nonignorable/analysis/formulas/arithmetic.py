"""This module does the arithmetic in formulas as it would be done by hand, in decimals."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from nonignorable.files.numerals import to_digits_of, without_binary_noise

#: A double holds nearly 16 digits, and the last two are left to rounding.
_DIGITS = 14
_TOLERANCE = 1e-12


def _number(value: Any) -> Any:
    """Count a comparison as 0 or 1, where NumPy would add two of them as "or"."""
    values = np.asarray(value, dtype=float)
    return without_binary_noise(values) if values.ndim else values


def _adding(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def method(self: "Variable", other: Any) -> "Variable":
        left, right = _number(self), _number(other)
        sizes = np.maximum(np.abs(left), np.abs(right))
        return Variable(to_digits_of(operation(left, right), sizes, _DIGITS), self.index)

    return method


def _comparing(name: str) -> Callable[[Any, Any], Any]:
    def method(self: "Variable", other: Any) -> Any:
        if self.dtype == float and np.asarray(other).dtype.kind in "fi":
            left, right = _number(self), _number(other)
            whole = (left % 1 == 0) & (right % 1 == 0)
            level = np.isclose(left, right, _TOLERANCE, 0) & ~whole
            self = Variable(np.where(level, right, left), self.index)
            other = right
        return getattr(pd.Series, name)(self, other)

    return method


class Variable(pd.Series):
    """Wrap a column so that 3.5 − 3.3 ≥ 0.2 is true, and a sum of comparisons is a count."""

    @property
    def _constructor(self) -> type["Variable"]:
        return Variable

    __add__ = __radd__ = _adding(operator.add)
    __sub__ = _adding(operator.sub)
    __rsub__ = _adding(lambda left, right: right - left)
    __lt__, __le__, __gt__ = map(_comparing, ("__lt__", "__le__", "__gt__"))
    __ge__, __eq__, __ne__ = map(_comparing, ("__ge__", "__eq__", "__ne__"))
