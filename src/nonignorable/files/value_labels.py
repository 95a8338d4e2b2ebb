"""The labels that Stata and SPSS files give to numbers."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

_NO_ANSWER = re.compile(
    r"refus|\bdon.?t know|\bdo not know|\bdk\b|missing|not (applic|asked|sure|stated)|inapplic"
    r"|no (answer|response|opinion)|unknown|skip|declin|prefer not|\bn/?a\b",
    re.IGNORECASE,
)


def with_labels(column: pd.Series, labels: Mapping[Any, str]) -> pd.Series:
    """Categories if every value has a label, and otherwise numbers.

    A labelled code among numbers, such as −9 for a refusal, becomes the text "-9 (Refused)". So no
    analysis takes it for a value, and it can be declared missing by either part.
    """
    values = sorted(column.dropna().unique())
    plain = [value for value in values if value not in labels]
    if not plain:
        names = list(dict.fromkeys(labels[value] for value in values))
        # Stata's `encode` numbers labels alphabetically, which says nothing of their order.
        return column.map(labels).astype(pd.CategoricalDtype(names, ordered=names != sorted(names)))
    if not pd.api.types.is_numeric_dtype(column):
        return column.replace(labels)
    step = np.diff(plain).max(initial=1)
    codes = {
        value: f"{value:.15g} ({labels[value]})"
        for value in set(values) - set(plain)
        if _NO_ANSWER.search(labels[value]) or not plain[0] - step <= value <= plain[-1] + step
    }
    return column.astype(object).replace(codes) if codes else column
