"""Formatting the numbers and paragraphs of a printed result."""

import math
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence

from nonignorable.estimators.arrays import Integers
from nonignorable.presentation.typeset import aligned


def formatter_for(errors: Iterable[float]) -> Callable[[float], str]:
    """Make a function that rounds to three digits of the smallest of these standard errors."""
    smallest = min((error for error in errors if error > 0), default=1.0)
    decimals = max(2 - math.floor(math.log10(smallest)), 0)
    return lambda value: fixed(value, decimals)


def fixed(value: float, decimals: int) -> str:
    return "" if math.isnan(value) else f"{value:z.{decimals}f}"


def p_value(p: float, decimals: int) -> str:
    least = 10.0**-decimals
    return f"<{fixed(least, decimals)}" if p < least else fixed(p, decimals)


def stated_p(p: float, decimals: int) -> str:
    return f"p = {p_value(p, decimals)}".replace("= <", "< ")


def general(value: float, digits: int = 3) -> str:
    return "" if math.isnan(value) else f"{value:z.{digits}g}"


def marks(applies: Mapping[str, bool]) -> str:
    """Join the marks that apply to a row, as in "unstable, misfit"."""
    return ", ".join(mark for mark, is_set in applies.items() if is_set)


def wrapped(text: str, prefix: str = "") -> str:
    """Wrap a paragraph to 100 columns, with a hanging indent under `prefix`."""
    lines = textwrap.fill(
        re.sub(r"\b([φp]) ([=<]) ", "\\1\N{NO-BREAK SPACE}\\2\N{NO-BREAK SPACE}", text),
        100,
        initial_indent=prefix,
        subsequent_indent=" " * len(prefix),
        break_on_hyphens=False,
    )
    return lines.replace("\N{NO-BREAK SPACE}", " ")


def stable_digits(value: float, error: float) -> str:
    """Format a value so that its last digit is worth at least its Monte Carlo error."""
    if math.isnan(value):
        return "none"
    if value == 0:
        return "0"
    decimals = -math.ceil(math.log10(error))
    return fixed(round(value, decimals), max(decimals, 0)) if abs(value) > 4 * error else "near 0"


def by_last_visit(arms: Sequence[str], visits: Sequence[str], counts: Iterable[Integers]) -> str:
    rows = [
        [arm, *map(str, arm_counts), str(arm_counts.sum())]
        for arm, arm_counts in zip(arms, counts, strict=True)
    ]
    table = aligned(["arm", *visits, "all"], rows)
    return f"Subjects by last visit seen, with the visits in the order used\n{table}"


class Printable(ABC):
    """A result that prints as paragraphs, followed by its notes."""

    @property
    @abstractmethod
    def notes(self) -> tuple[str, ...]: ...

    @abstractmethod
    def _paragraphs(self) -> list[str]: ...

    def to_text(self, notes: Iterable[str]) -> str:
        """Give the printed result with these notes, which the command spells in its own way."""
        said = "\n".join(wrapped(note, "Note: ") for note in notes)
        return "\n\n".join(part for part in (*self._paragraphs(), said) if part)

    def __repr__(self) -> str:
        return self.to_text(self.notes)
