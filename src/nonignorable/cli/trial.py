"""This module holds the options that name a trial's columns, arms and visits."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from nonignorable.cli import shared

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("time", "outcome", "arm", "baseline")


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `dropout` and `effect` share."""
    layout = parser.add_argument_group("columns").add_argument
    layout("--visits", nargs="+", metavar="COLUMN", help="wide data: a column for each visit")
    layout(
        "--id",
        nargs="+",
        dest="subject",
        metavar="COLUMN",
        help="the subject, or a site and a number within it; optional in wide data",
    )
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
    layout(
        "--baseline",
        metavar="COLUMN",
        help="a column or visit to adjust for; default: the last visit at time 0 or less, "
        "or named baseline",
    )
    layout(
        "--no-baseline", action="store_const", const=False, dest="baseline", help="adjust for none"
    )
    layout(
        "--change",
        action=argparse.BooleanOptionalAction,
        help="whether the outcome is a change from the baseline; by default, if it is named so",
    )


def read(
    options: argparse.Namespace, own: Sequence[str], formulas: Sequence[str] = ()
) -> tuple["pd.DataFrame", list[str], dict[str, Any]]:
    """Give the data, the notes on reading them, and the options that were set, `own` included."""
    settings = shared.given(
        options, *_COLUMNS, "subject", "visits", "visit_order", "reference", "change", *own
    )
    names = [*(options.visits or ()), *(options.subject or ())]
    names += [settings[key] for key in _COLUMNS if settings.get(key)]
    return *shared.read_data(options, [*names, *formulas]), settings


def order_used(visits: Sequence[str]) -> list[str]:
    return [f"Visits in the order used: {', '.join(visits)}."]
