"""This module holds the types that carry what a file says of its cells beyond their values."""

from typing import Self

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


def may_contain(column: pd.Series, characters: str) -> bool:
    """Say whether any cell of a column of text may have one of these characters.

    A search of the stored bytes spares most columns a far slower search of each cell.
    """
    chunks = column.array.__arrow_array__().chunks
    stored = [bytes(chunk.buffers()[2] or b"") for chunk in chunks]
    first_bytes = {character.encode()[0] for character in characters}
    return any(byte in block for byte in first_bytes for block in stored)
