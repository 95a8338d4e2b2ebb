"""Laying out tables of text for a terminal and for Markdown."""

import itertools
import json
import math
import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

ERRORS_TEXT = "Monte Carlo standard errors are in brackets."
#: The subscripted symbols of our own headings and captions. Any other underscore is plain text.
SUBSCRIPTED = re.compile(r"(?<!\w)(λ_[AT]|C_[∞k]|r_[2Kj]|y_[1KS]|n_s)(?!\w)")


class Table(NamedTuple):
    """A table whose cells are formatted already, with its caption."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    #: This many columns, on the left, hold labels; the rest hold numbers.
    labels: int
    #: Rows of headings above the header, with a text for every column. Equal neighbours are one.
    spans: Sequence[Sequence[str]] = ()
    #: Whether it is a user's own. The supplements' tables keep their layouts wherever those fit.
    is_flexible: bool = False

    def merged(self, level: int) -> list[tuple[str, int]]:
        """Give each heading of one row of `spans`, and how many columns it spans."""
        paths = zip(*self.spans[: level + 1], strict=True)
        return [(path[-1], len(list(same))) for path, same in itertools.groupby(paths)]

    def adding(self, *sentences: str) -> "Table":
        return self._replace(caption=" ".join(filter(None, [self.caption, *sentences])))


def number(value: float, decimals: int = 0) -> str:
    if math.isnan(value):
        return "n/a"
    return f"{value:z.{decimals}f}".replace("-", "−")


def with_error(value: float, error: float, decimals: int = 0) -> str:
    """Format a value and its error in brackets, which gets a further decimal."""
    if math.isnan(value):
        return number(value)
    return f"{number(value, decimals)} ({number(error, decimals + 1)})"


def decimals_for(error: float) -> int:
    """Count the decimals that it takes to show the first digit of a Monte Carlo error."""
    return max(-math.floor(math.log10(error)), 0) if 1e-15 < error < math.inf else 0


def lambda_text(label: str) -> str:
    return {"inf": "∞", "-inf": "−∞"}.get(label, label)


def run_text(seed: int, replications: int) -> str:
    return f"Seed {seed}, {replications:,} replications."


def without_repeats(rows: Sequence[Sequence[str]], columns: int) -> list[list[str]]:
    """Blank the first `columns` labels of a row wherever they repeat the row above."""
    return [
        [
            "" if k < columns and i and list(rows[i - 1][: k + 1]) == list(row[: k + 1]) else text
            for k, text in enumerate(row)
        ]
        for i, row in enumerate(rows)
    ]


def to_markdown(table: Table) -> str:
    """Write the caption, and under it the table in Markdown."""
    # Markdown has one row of headings.
    header = [
        ": ".join(filter(None, path)) for path in zip(*table.spans, table.header, strict=True)
    ]
    rows = [[_escape_markdown(text) for text in row] for row in (header, *table.rows)]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rule = [
        ":" + "-" * (w - 1) if k < table.labels else "-" * (w - 1) + ":"
        for k, w in enumerate(widths)
    ]
    lines = [" | ".join(_padded(row, widths, table.labels)) for row in (rows[0], rule, *rows[1:])]
    return _escape_markdown(table.caption) + "\n\n" + "".join(f"| {line} |\n" for line in lines)


def to_text(table: Table) -> str:
    """Write the table for a terminal, with the caption under it."""
    return (
        f"{aligned(table.header, table.rows, table.labels)}\n\n{textwrap.fill(table.caption, 100)}"
    )


def aligned(header: Sequence[str], rows: Sequence[Sequence[str]], labels: int = 1) -> str:
    """Align the first `labels` columns to the left, and the rest to the right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join("  ".join(_padded(row, widths, labels)).rstrip() for row in (header, *rows))


def _padded(row: Sequence[str], widths: Sequence[int], labels: int) -> list[str]:
    return [(text.ljust if k < labels else text.rjust)(widths[k]) for k, text in enumerate(row)]


def to_json(table: Table) -> str:
    return json.dumps(table._asdict(), ensure_ascii=False)


def from_json(text: str) -> Table:
    return Table(**json.loads(text))


def _escape_markdown(text: str) -> str:
    # An underscore between two letters is plain text already.
    special = r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_]|∞)"
    return re.sub(special, r"\\\g<0>", " ".join(text.split()))


def unnumbered(caption: str) -> str:
    """Drop a caption's opening, such as "Table 2b. ", where something else numbers the table."""
    return re.sub(r"^Table \S+\. ", "", caption)
