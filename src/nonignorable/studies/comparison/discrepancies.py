"""The list of known discrepancies, and whether an entry covers a miss."""

from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from nonignorable.studies.config import load_yaml

#: A number agrees with print when |z| is at most this.
Z_LIMIT = 3


class Discrepancy(NamedTuple):
    id: str
    study: str
    numbers: dict[str, list[Any]]
    cause: str
    bound: dict[str, Any]

    def names(self, numbers: pd.DataFrame) -> pd.Series:
        wanted = {key: [str(value) for value in values] for key, values in self.numbers.items()}
        return numbers[list(wanted)].isin(wanted).all(axis=1)

    def within_bound(self, numbers: pd.DataFrame) -> pd.Series:
        reproduced, published = numbers["reproduced"], numbers["published"]
        match self.bound:
            case {"relative": [low, high]}:
                return (reproduced / published - 1).between(low, high)
            case {"value": [low, high]}:
                return reproduced.between(low, high)
            case {"shift": shift}:
                return (reproduced - published - shift).abs() <= Z_LIMIT * numbers["se"]
            case {"sds": sds}:
                return (reproduced - published).abs() <= sds * numbers["published_sd"]
        raise ValueError(f"{self.id} has an unknown kind of bound")

    @property
    def bound_text(self) -> str:
        match self.bound:
            case {"relative": [low, high]}:
                return f"{low:+.1%} to {high:+.1%} of print"
            case {"value": [low, high]}:
                return f"a value of {low} to {high}".replace("to inf", "or more")
            case {"shift": shift}:
                return f"agrees with print {shift:+}"
        return f"within {self.bound['sds']} SD of print"


def known_discrepancies() -> list[Discrepancy]:
    return [Discrepancy(**entry) for entry in load_yaml(Path(__file__).with_suffix(".yaml"))]
