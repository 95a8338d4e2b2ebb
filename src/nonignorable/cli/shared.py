"""The options and output that the commands share."""

import argparse
import json
import math
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from nonignorable.errors import InputError
from nonignorable.names import NUMBER

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_PLOT_ENDINGS = (".png", ".pdf", ".svg")


class Result(Protocol):
    @property
    def notes(self) -> tuple[str, ...]: ...

    def to_frame(self) -> "pd.DataFrame": ...

    def plot(self) -> "Figure": ...


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        metavar="FILE",
        help="CSV, TSV, Excel, Parquet, Stata, SPSS or SAS; - for standard input",
    )
    reading = parser.add_argument_group("reading the file").add_argument
    reading(
        "--missing",
        nargs="+",
        action="extend",
        dest="missing_codes",
        metavar="CODE",
        help="further codes for a missing outcome",
    )
    reading(
        "--keep",
        nargs="+",
        action="extend",
        dest="keep_values",
        metavar="VALUE",
        help="values that are real, though they look like such codes",
    )
    reading(
        "--where",
        nargs="+",
        action="extend",
        default=[],
        metavar="COLUMN=VALUE",
        help="keep these rows; or COLUMN!=VALUE. Values for one column are alternatives",
    )
    reading(
        "--exact-labels",
        action="store_true",
        help="keep apart labels that differ in letter case or spaces",
    )
    reading(
        "--skip-rows",
        type=int,
        default=0,
        metavar="N",
        help="rows of labels or units under the header",
    )
    reading("--sheet", help="the Excel sheet, if several could be meant")
    reading(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="'.' or ',', if the numbers leave it open",
    )
    reading("--encoding", help="of a text file that is not UTF-8, UTF-16 or Windows-1252")
    reading(
        "--no-value-labels",
        action="store_true",
        help="read a Stata or SPSS file's numbers, not labels",
    )
    group = parser.add_argument_group("output")
    add_format(group)
    output = group.add_argument
    output("--plot", type=Path, metavar="FILE", help="save the figure as .png, .pdf or .svg")
    output(
        "--level",
        type=float,
        dest="confidence_level",
        metavar="P",
        help="of intervals (default 0.95)",
    )
    output("--seed", type=int, dest="rng", metavar="N", help="default 2021")


def add_format(parser: Any) -> None:
    parser.add_argument(
        "--format", type=str.lower, choices=["table", "csv", "json"], default="table"
    )


def named_number(text: str) -> tuple[str, float]:
    name, equals, value = text.rpartition("=")
    if not equals or not re.fullmatch(NUMBER, value.strip()):
        raise argparse.ArgumentTypeError(f"write a name and a number, as NAME=2.5, not {text!r}")
    return name, float(value)


def given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The options that were set, so that the library's defaults stand for the rest."""
    names += ("missing_codes", "keep_values", "exact_labels", "confidence_level", "rng")
    return {name: getattr(options, name) for name in names if getattr(options, name) is not None}


def check_output(path: Path | None, endings: Sequence[str], source: Path) -> None:
    """Refuse a file that cannot or must not be written, before any work is done."""
    if path is None:
        return
    if path.suffix.lower() not in endings:
        raise InputError(f"{path} must end in {' or '.join(endings)}.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to write {path.name} in.")
    if path.exists() and source.exists() and path.samefile(source):
        raise InputError(f"{path} is the data file, and will not be overwritten.")


def read_data(
    options: argparse.Namespace, columns: Sequence[str]
) -> tuple["pd.DataFrame", "pd.Series"]:
    """All the rows, and which of them --where keeps."""
    from nonignorable.files.formats import read_table
    from nonignorable.files.where import Condition, rows_where

    conditions = [Condition.of(text) for text in options.where]
    check_output(options.plot, _PLOT_ENDINGS, options.file)
    frame = read_table(
        options.file,
        [*columns, *(condition.column for condition in conditions)],
        sheet=options.sheet,
        decimal=options.decimal,
        encoding=options.encoding,
        value_labels=not options.no_value_labels,
        skip_rows=options.skip_rows,
    )
    kept = rows_where(frame, conditions)
    if conditions:
        frame.attrs["notes"] = [f"--where keeps {kept.sum():,} of {len(frame):,} rows."]
    return frame, kept


def report(result: Result, options: argparse.Namespace, messages: Sequence[str] = ()) -> None:
    """The printed table includes its notes; beside CSV and JSON they go to standard error."""
    if options.plot:
        from nonignorable.plotting import save

        save(result.plot(), options.plot)
    if options.format == "table":
        print(result)
        return
    print_frame(result.to_frame(), options.format, [*messages, *result.notes])


def print_frame(frame: "pd.DataFrame", form: str, messages: Sequence[str]) -> None:
    """As CSV or JSON."""
    for message in messages:
        print(message, file=sys.stderr)
    if form == "csv":
        print(inert(frame).to_csv(index=False, lineterminator="\n"), end="")
    else:
        rows = [{k: _for_json(v) for k, v in row.items()} for row in frame.to_dict("records")]
        print(json.dumps(rows, indent=2, allow_nan=False))


def inert(frame: "pd.DataFrame") -> "pd.DataFrame":
    """Put an apostrophe before any text that a spreadsheet would run as a formula."""

    def guard(cell: object) -> object:
        if not isinstance(cell, str) or not cell.startswith(("=", "+", "-", "@", "\t", "\r")):
            return cell
        try:
            float(cell)
        except ValueError:
            return "'" + cell
        return cell

    guarded = frame.apply(lambda column: column.map(guard) if column.dtype.kind in "OU" else column)
    return guarded.rename(columns=guard)


def _for_json(value: object) -> object:
    """JSON has no NaN or infinity."""
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
