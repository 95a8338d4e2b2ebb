"""The list of known discrepancies, and whether an entry covers a miss."""

from typing import Any, NamedTuple

import pandas as pd
from scipy.special import ndtr, ndtri


class Discrepancy(NamedTuple):
    id: str
    study: str
    numbers: dict[str, list[Any]]
    cause: str
    bound: dict[str, Any]

    def names(self, numbers: pd.DataFrame) -> pd.Series:
        wanted = {key: [str(value) for value in values] for key, values in self.numbers.items()}
        return numbers[list(wanted)].isin(wanted).all(axis=1)

    def excess(self, numbers: pd.DataFrame) -> pd.Series:
        """How far each reproduced value lies outside the bound; 0 inside it."""
        published = numbers["published"]
        match self.bound:
            case {"relative": [least, most]}:
                low, high = published * (1 + least), published * (1 + most)
            case {"value": [low, high]}:
                pass
            case {"probit": [least, most]}:
                low, high = (1000 * ndtr(ndtri(published / 1000) + move) for move in (least, most))
            case {"shift": shift}:
                low = high = published + shift
            case {"sds": sds, "of": side}:
                reach = sds * numbers[{"print": "published_sd", "this run": "sd"}[side]]
                low, high = published - reach, published + reach
            case _:
                raise ValueError(f"{self.id} has an unknown kind of bound")
        return (numbers["reproduced"] - numbers["reproduced"].clip(low, high)).abs()

    @property
    def bound_text(self) -> str:
        match self.bound:
            case {"relative": [low, high]}:
                return f"{low:+.1%} to {high:+.1%} of print"
            case {"value": [low, high]}:
                return f"a value of {low} to {high}".replace("to inf", "or more")
            case {"probit": [low, high]}:
                return f"{low:+} to {high:+} from print on the probit scale"
            case {"shift": shift}:
                return f"print {shift:+}"
        return f"{self.bound['sds']} SD over the replications of {self.bound['of']}"
