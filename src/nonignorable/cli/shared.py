"""The options and output that the commands share."""

import argparse
import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from nonignorable.atomic import atomic_path
from nonignorable.errors import InputError, spelled
from nonignorable.names import NUMBER, listed

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_PLOT_ENDINGS = (".png", ".pdf", ".svg")
#: Signs alone, such as the test results + and +/-, are text to a spreadsheet.
_FORMULA = re.compile(r"\s*(=.|[-+@].*[\w\"'])", re.DOTALL)


class Result(Protocol):
    """What the commands need of any analysis's result."""

    @property
    def notes(self) -> tuple[str, ...]: ...

    def to_text(self, notes: Iterable[str]) -> str: ...

    def to_frame(self) -> "pd.DataFrame": ...

    def plot(self) -> "Figure": ...


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that say how to read the file and how to print the result."""
    # Many options take several values, and would take a file's name that came after them.
    parser.usage = "%(prog)s FILE [options]"
    parser.add_argument(
        "file",
        type=Path,
        metavar="FILE",
        help="CSV, TSV, Excel, Parquet, Stata, SPSS or SAS; - for standard input",
    )
    reading = parser.add_argument_group("reading the file")
    reading.add_argument(
        "--missing",
        nargs="+",
        dest="missing_codes",
        metavar="CODE",
        help="further codes for a missing outcome; COLUMN=CODE for any other column",
    )
    reading.add_argument(
        "--keep",
        nargs="+",
        dest="keep_values",
        metavar="VALUE",
        help="values that are real, though they look like such codes; or COLUMN=VALUE",
    )
    reading.add_argument(
        "--where",
        nargs="+",
        default=[],
        metavar="COLUMN=VALUE",
        help="keep these rows; also !=, <, <=, > and >=, in quotes. Values that one column must "
        "equal are alternatives",
    )
    reading.add_argument(
        "--exact-labels",
        action=argparse.BooleanOptionalAction,
        help="whether labels that differ in letter case, spaces or zeros are different",
    )
    reading.add_argument(
        "--skip-rows",
        type=int,
        default=0,
        metavar="N",
        help="rows of labels or units under the header",
    )
    reading.add_argument("--sheet", help="the Excel sheet, if several could be meant")
    reading.add_argument(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="'.' or ',', if the numbers leave it open",
    )
    reading.add_argument(
        "--encoding", help="of a text file that is not UTF-8, UTF-16 or Windows-1252"
    )
    reading.add_argument(
        "--no-value-labels",
        action="store_false",
        dest="value_labels",
        help="read a Stata or SPSS file's numbers, not labels",
    )
    reading.add_argument(
        "--as-numbers",
        nargs="+",
        default=[],
        metavar="COLUMN",
        help="do so for these columns alone",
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
    """Collect the options that were set, so that the library's defaults stand for the rest."""
    names += ("where", "missing_codes", "keep_values", "exact_labels", "confidence_level", "rng")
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


def read_data(options: argparse.Namespace, used: Sequence[str]) -> tuple["pd.DataFrame", list[str]]:
    """Read the file, and give it with the notes on how it was read."""
    from nonignorable.analysis.columns.where import parsed
    from nonignorable.files.formats import read_file

    check_output(options.plot, _PLOT_ENDINGS, options.file)
    notes: list[str] = []
    frame = read_file(
        options.file,
        [*used, *(parsed(condition).column for condition in options.where)],
        notes,
        options.sheet,
        options.decimal,
        options.encoding,
        options.value_labels,
        options.as_numbers,
        options.skip_rows,
    )
    return frame, notes


def report(
    result: Result, options: argparse.Namespace, notes: Sequence[str], heading: Sequence[str] = ()
) -> None:
    """Print a result with these notes and its own, which beside CSV and JSON go to standard error.

    So do the lines of `heading`, which the printed table has already.
    """
    if options.plot:
        from nonignorable.presentation.plotting import save

        save(result.plot(), options.plot)
    notes = [spelled(note, options.spelling) for note in (*notes, *result.notes)]
    if options.format == "table":
        print(result.to_text(notes))
    else:
        print_frame(result.to_frame(), options.format, [*heading, *notes])


def save_stacked(
    path: Path, cases: Iterable[tuple[dict[str, object], Iterable["pd.DataFrame"]]]
) -> list[str]:
    """Save each case's completed copies in one CSV file, after columns that tell them apart."""
    notes: list[str] = []
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        for case, copies in cases:
            for number, frame in enumerate(copies, 1):
                for place, (name, value) in enumerate({**case, ".imputation": number}.items()):
                    frame.insert(place, name, value, allow_duplicates=True)
                safe, notes = inert(frame)
                safe.to_csv(file, index=False, header=file.tell() == 0)
    return notes


def print_frame(frame: "pd.DataFrame", form: str, messages: Sequence[str]) -> None:
    """Print a table as CSV or JSON, and the `messages` on standard error."""
    for message in messages:
        print(message, file=sys.stderr)
    if form == "csv":
        safe, notes = inert(frame)
        print(safe.to_csv(index=False, lineterminator="\n"), end="")
        sys.stderr.writelines(f"{note}\n" for note in notes)
    else:
        rows = [{k: _for_json(v) for k, v in row.items()} for row in frame.to_dict("records")]
        print(json.dumps(rows, indent=2, allow_nan=False))


def inert(frame: "pd.DataFrame") -> tuple["pd.DataFrame", list[str]]:
    """Put an apostrophe before any text that a spreadsheet would run, and say so in a note."""
    escaped: dict[str, None] = {}

    def guard(cell: object) -> object:
        if isinstance(cell, str) and _FORMULA.match(cell) and not re.fullmatch(NUMBER, cell):
            escaped[cell] = None
            return "'" + cell
        return cell

    guarded = frame.apply(lambda column: column.map(guard) if column.dtype.kind in "OU" else column)
    guarded = guarded.rename(columns=guard)
    note = (
        "A spreadsheet would run some text as a formula, so it is written after an apostrophe: "
        f"{listed(map(repr, escaped), 3)}."
    )
    return guarded, [note] if escaped else []


def _for_json(value: object) -> object:
    """Replace NaN and infinity, which JSON does not have."""
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
