"""What the tables, the comparison and the report need to know of a study."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pandas as pd

from nonignorable.presentation.typeset import Table, decimals_for, number, with_error
from nonignorable.store.recipe import Columns, Recipe
from nonignorable.store.shards import Shard
from nonignorable.studies.factors import LEVELS


class TableTitle(NamedTuple):
    """A table's name and title, and whether it shows Monte Carlo errors."""

    name: str
    title: str
    #: Whether each number is followed by its Monte Carlo error.
    errors: bool = False
    #: The loss that a user's own table shows is complexity + k / (k + 1) × GOF.
    k: float = math.inf

    def cell(self, value: float, mcse: float, decimals: int = 0) -> str:
        return with_error(value, mcse, decimals) if self.errors else number(value, decimals)


@dataclass(frozen=True)
class Study:
    """The functions and facts by which the rest of the project handles one study."""

    name: str
    title: str
    paper_replications: int
    #: The settings that say how much a fit simulates.
    effort_settings: Sequence[str]
    #: The built-in methods or models.
    methods: Sequence[str]
    #: Our name for each method that the supplement's tables label otherwise.
    aliases: Mapping[str, str]

    #: The rows of some replicates of a shard, computed from its recipe.
    simulate: Callable[[Recipe, range], Columns]
    #: Shards' rows, a frame for each shard, leaving out any row that an earlier one had.
    frames_of_shards: Callable[[Iterable[Shard]], Iterator[pd.DataFrame]]
    #: The columns that identify a measure, here and in the published file. They hold text.
    keys: Sequence[str]
    #: The keys that identify one method's fits in one cell. The last names the method.
    cell: Sequence[str]
    #: A table's measures, from its name, its rows and the study's part of the configuration: the
    #: keys, and `measures.VALUES`.
    measure: Callable[[str, pd.DataFrame, Mapping[str, Any]], pd.DataFrame]
    #: The measures of every cell among some rows, which may be those of any release.
    measure_all: Callable[[pd.DataFrame], pd.DataFrame]
    #: A table's measures in the supplement's layout, and in full for the table's CSV file.
    lay_out: Callable[[TableTitle, pd.DataFrame], tuple[Table, pd.DataFrame]]

    #: The measures of the kinds that the supplement prints, in its units.
    as_printed: Callable[[pd.DataFrame], pd.DataFrame]
    #: The tables of one data set, which stand beside the published ones without a verdict.
    unjudged: Sequence[str]
    #: Whether the supplement prints SDs beside its means.
    prints_sds: bool

    #: The headings by measure, a sentence on their units, and a published number's decimals.
    headings: Mapping[str, str]
    units: str
    decimals: Callable[[Mapping[str, Any]], int]
    #: The headings of the columns that label a table's rows, by key.
    row_labels: Callable[[str], Mapping[str, str]]
    #: What a table's caption must say of its labels and data, from its name and measures.
    legend: Callable[[str, pd.DataFrame], str]
    #: Sentences on the numbers that were compared.
    findings: Callable[[pd.DataFrame], list[str]]

    def keyed_like(self, frame: pd.DataFrame) -> "Study":
        """Add `levels` to the keys, if `frame` has rows of a scenario that varies its factors."""
        if LEVELS not in frame or LEVELS in self.keys:
            return self
        return replace(self, keys=[*self.keys, LEVELS], cell=[LEVELS, *self.cell])

    def labels_of(self, numbers: pd.DataFrame) -> dict[str, str]:
        """Give the headings of the columns that label the rows of one table's numbers."""
        is_varied = LEVELS in numbers and (numbers[LEVELS] != "").any()
        return ({LEVELS: "Levels"} if is_varied else {}) | {
            **self.row_labels(numbers["table"].iloc[0])
        }

    def decimals_of(self, number: Mapping[str, Any]) -> int:
        """Count a number's published decimals or, if it has none, those that its error
        calls for.
        """
        if number.get("rounding", 0) > 0:
            return decimals_for(number["rounding"])
        warranted = decimals_for(number["mcse"]) if pd.isna(number["published"]) else 0
        return max(self.decimals(number), warranted)
