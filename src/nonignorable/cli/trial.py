"""The options that name a trial's columns, arms and visits."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from nonignorable.cli import shared

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("time", "outcome", "arm", "baseline")


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `dropout` and `effect` share."""
    columns = parser.add_argument_group("columns")
    columns.add_argument(
        "--visits", nargs="+", metavar="COLUMN", help="wide data: a column for each visit"
    )
    columns.add_argument(
        "--id",
        nargs="+",
        dest="subject",
        metavar="COLUMN",
        help="the subject, or a site and a number within it; optional in wide data",
    )
    columns.add_argument("--time", metavar="COLUMN", help="long data: the visit")
    columns.add_argument("--outcome", metavar="COLUMN", help="long data: the measurement")
    columns.add_argument(
        "--order",
        nargs="+",
        dest="visit_order",
        metavar="VISIT",
        help="the visits in order, if their names do not show it",
    )
    columns.add_argument("--arm", metavar="COLUMN", help="the treatment group")
    columns.add_argument(
        "--reference", metavar="ARM", help="default: the one with a name such as placebo or control"
    )
    columns.add_argument(
        "--baseline",
        metavar="COLUMN",
        help="a column or visit to adjust for; default: the last visit at time 0 or less, "
        "or named baseline",
    )
    columns.add_argument(
        "--no-baseline", action="store_const", const=False, dest="baseline", help="adjust for none"
    )
    columns.add_argument(
        "--change",
        action=argparse.BooleanOptionalAction,
        help="whether the outcome is a change from the baseline; by default, it is if it has "
        "a name such as change or CHG",
    )


def read(
    options: argparse.Namespace, own: Sequence[str], formulas: Sequence[str] = ()
) -> tuple["pd.DataFrame", list[str], dict[str, Any]]:
    """Give the data, the notes on reading them, and the options that were set.

    `own` names the command's options beyond the shared ones, and `formulas` may name more columns.
    """
    settings = shared.given(
        options, *_COLUMNS, "subject", "visits", "visit_order", "reference", "change", *own
    )
    names = [*(options.visits or ()), *(options.subject or ())]
    names += [settings[key] for key in _COLUMNS if settings.get(key)]
    return *shared.read_data(options, [*names, *formulas]), settings


def order_used(visits: Sequence[str]) -> list[str]:
    return [f"Visits in the order used: {', '.join(visits)}."]
