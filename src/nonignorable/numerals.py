"""Reading numbers from text."""

import contextlib

import numpy as np
import pandas as pd

from nonignorable.arrays import Floats
from nonignorable.names import NUMBER


def numbers_in(text: pd.Series) -> Floats:
    """NaN where the text is not a `NUMBER`."""
    # A cast is much faster than a match, so it is tried first.
    with contextlib.suppress(ValueError):
        blank = (text == "").to_numpy()
        values = _cast(text.mask(blank))
        if (np.isfinite(values) | blank).all():
            return values
    return _cast(text.where(text.str.fullmatch(NUMBER)))


def _cast(text: pd.Series) -> Floats:
    return text.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
