"""Results as plain text."""

import math
import textwrap
from collections.abc import Callable, Iterable, Sequence


def formatter_for(errors: Iterable[float]) -> Callable[[float], str]:
    """Rounds to three digits of the smallest of these standard errors."""
    smallest = min((error for error in errors if error > 0), default=1.0)
    decimals = max(2 - math.floor(math.log10(smallest)), 0)
    return lambda value: fixed(value, decimals)


def fixed(value: float, decimals: int) -> str:
    return "" if math.isnan(value) else f"{value:z.{decimals}f}"


def general(value: float, digits: int = 3) -> str:
    return "" if math.isnan(value) else f"{value:z.{digits}g}"


def aligned(header: Sequence[str], rows: Sequence[Sequence[str]], labels: int = 1) -> str:
    """The first `labels` columns are set to the left, and the rest to the right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join(
        "  ".join(
            text.ljust(widths[k]) if k < labels else text.rjust(widths[k])
            for k, text in enumerate(row)
        ).rstrip()
        for row in (header, *rows)
    )


def wrapped(text: str, prefix: str = "") -> str:
    return textwrap.fill(
        text,
        100,
        initial_indent=prefix,
        subsequent_indent=" " * len(prefix),
        break_on_hyphens=False,
    )
