"""This module names and stores the factors that a user's scenario varies.

Each factor is a column of the rows, and a further column names a cell's combination of levels.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

#: The column with text such as "rho=0.3, rate=0.2". Only the rows of a varied scenario have it.
LEVELS = "levels"
Level = bool | int | float | str


def level_text(level: Level) -> str:
    """Spell a level as paths and tables do."""
    if isinstance(level, bool):
        return str(level).lower()
    return level if isinstance(level, str) else repr(level).removesuffix(".0")


def label_of(levels: Mapping[str, Level]) -> str:
    return ", ".join(f"{name}={level_text(level)}" for name, level in levels.items())


def columns_of(levels: Mapping[str, Level]) -> dict[str, float | str]:
    """Give the values that each row of a cell has for its levels."""
    values = {
        name: level_text(level) if isinstance(level, bool | str) else float(level)
        for name, level in levels.items()
    }
    return {LEVELS: label_of(levels), **values} if levels else {}


def levels_in(label: str) -> dict[str, str]:
    """Undo `label_of`, which is safe because no name or level holds a comma or an equals sign."""
    return dict(pair.split("=") for pair in label.split(", ") if pair)


def factors_in(frame: "pd.DataFrame") -> list[str]:
    labels = frame[LEVELS].dropna().unique() if LEVELS in frame else []
    return list(dict.fromkeys(name for label in labels for name in levels_in(label)))


def with_factors(frame: "pd.DataFrame", source: "pd.DataFrame") -> "pd.DataFrame":
    """Add to `frame` the column of each factor, with the values that `source` has."""
    if not (factors := factors_in(source)):
        return frame
    return frame.merge(source[[LEVELS, *factors]].drop_duplicates(LEVELS), how="left", on=LEVELS)
