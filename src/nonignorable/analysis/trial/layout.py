"""This module describes which columns hold a trial, and which of its rows to use."""

from collections.abc import Hashable, Sequence
from typing import Literal, NamedTuple


class TrialLayout(NamedTuple):
    """Hold the options that `dropout` and `effect` share, under the names of their arguments."""

    visits: Sequence[Hashable] | None = None
    subject: str | Sequence[str] | None = None
    time: str | None = None
    outcome: str | None = None
    visit_order: Sequence[object] | None = None
    arm: str | None = None
    #: None leaves it to the visits' labels, and False says that there is none.
    baseline: Hashable | Literal[False] | None = None
    change: bool | None = None
    where: Sequence[str] = ()

    @property
    def identifiers(self) -> list[Hashable]:
        """Name the columns that together identify a subject."""
        if self.subject is None:
            return []
        return list(self.subject) if isinstance(self.subject, list | tuple) else [self.subject]

    @property
    def named_baseline(self) -> Hashable | None:
        return None if self.baseline is False else self.baseline
