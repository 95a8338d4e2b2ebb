"""Compare two runs of the pipeline, measure by measure."""

import argparse
import textwrap
from pathlib import Path

from nonignorable.cli.shared import add_format, print_frame
from nonignorable.presentation.typeset import Table, number, to_text


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="results, or superseded/TIME")
    parser.add_argument("other", type=Path, metavar="OTHER_DIR")
    add_format(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """Print the comparison, and return the exit status: 1 if the runs disagree."""
    from nonignorable.comparison.runs import compare_runs

    numbers, sentences, agree = compare_runs(options.folder, options.other)
    if options.format == "table":
        same = (numbers["z"] == 0) | (numbers["value"].isna() & numbers["other"].isna())
        changed = numbers[~same & (numbers["value"] != numbers["other"])]
        changed = changed.loc[:, (changed != "").any()]
        rows = [
            [*keys, number(value, 4), number(other, 4), number(z, 1).replace("inf", "∞")]
            for *keys, value, other, z in changed.itertuples(index=False)
        ]
        table = Table(" ".join(sentences), list(changed), rows, changed.shape[1] - 3)
        print(to_text(table) if rows else textwrap.fill(table.caption, 100))
    else:
        print_frame(numbers, options.format, sentences)
    return 0 if agree else 1
