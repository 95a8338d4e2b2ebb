"""This module holds the types that carry what a file says of its cells beyond their values."""

from collections.abc import Hashable
from typing import Any, Self

import numpy as np
import pandas as pd


class UntypedText(pd.StringDtype):
    """Mark a column of a text or Excel file, which declares no type.

    Such a column is text to pandas. An analysis reads it as numbers if that is what it holds,
    whereas any other column of text has been declared to be text.
    """

    def __init__(self) -> None:
        super().__init__("pyarrow", np.nan)


class LabelledCode(float):
    """Mark a number whose label in a Stata or SPSS file suggests that it is no measurement."""

    label: str

    def __new__(cls, value: float, label: str = "") -> Self:
        code = super().__new__(cls, value)
        code.label = label
        return code


class Reasons:
    """The codes that a Stata or SPSS file itself declares to be missing, by column and row.

    A data frame has NaN in those cells, and this in its `attrs`.
    """

    def __init__(self, codes: dict[Hashable, pd.Series], labels: dict[Hashable, dict[Any, str]]):
        self._codes, self._labels = codes, labels

    def __deepcopy__(self, memo: object) -> Self:
        # pandas copies `attrs` at every step.
        return self

    @classmethod
    def of(cls, frame: pd.DataFrame, name: Hashable) -> pd.DataFrame:
        """Give the `code` and `label` of each of a column's cells, NaN where it has none."""
        own = frame.attrs.get("reasons")
        if not isinstance(own, cls) or name not in own._codes or frame.index.name != "row":
            return pd.DataFrame(columns=["code", "label"], index=frame.index, dtype=object)
        codes = own._codes[name].reindex(frame.index).where(frame[name].isna().to_numpy())
        return pd.DataFrame({"code": codes, "label": codes.replace(own._labels[name])})


def may_contain(column: pd.Series, characters: str) -> bool:
    """Say whether any cell of a column of text may have one of these characters.

    A search of the stored bytes spares most columns a far slower search of each cell.
    """
    chunks = column.array.__arrow_array__().chunks
    stored = [bytes(chunk.buffers()[2] or b"") for chunk in chunks]
    first_bytes = {character.encode()[0] for character in characters}
    return any(byte in block for byte in first_bytes for block in stored)
