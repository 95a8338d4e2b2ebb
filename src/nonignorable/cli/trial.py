"""The options that name a trial's columns, arms and visits."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from nonignorable.cli import shared

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("subject", "time", "outcome", "arm", "baseline")


def add_options(parser: argparse.ArgumentParser) -> None:
    layout = parser.add_argument_group("columns").add_argument
    layout("--visits", nargs="+", metavar="COLUMN", help="wide data: a column for each visit")
    layout("--id", dest="subject", metavar="COLUMN", help="the subject; optional in wide data")
    layout("--time", metavar="COLUMN", help="long data: the visit")
    layout("--outcome", metavar="COLUMN", help="long data: the measurement")
    layout(
        "--order",
        nargs="+",
        dest="visit_order",
        metavar="VISIT",
        help="the visits in order, if their names do not show it",
    )
    layout("--arm", metavar="COLUMN")
    layout("--reference", metavar="ARM", help="default: the one named like a control")
    layout("--baseline", metavar="COLUMN", help="a measurement before treatment, to adjust for")
    layout(
        "--change",
        action=argparse.BooleanOptionalAction,
        help="whether the outcome is a change from the baseline; by default its name and values "
        "tell",
    )


def read(
    options: argparse.Namespace, own: Sequence[str], formulas: Sequence[str] = ()
) -> tuple["pd.DataFrame", dict[str, Any]]:
    """The rows to analyse; and the settings that were given, of these options and of `own`."""
    settings = shared.given(
        options, *_COLUMNS, "visits", "visit_order", "reference", "change", *own
    )
    names = [*settings.get("visits", []), *(settings[key] for key in _COLUMNS if key in settings)]
    data, kept = shared.read_data(options, [*names, *formulas])
    return data[kept], settings


def order_used(visits: Sequence[str]) -> list[str]:
    return [f"Visits in the order used: {', '.join(visits)}."]
