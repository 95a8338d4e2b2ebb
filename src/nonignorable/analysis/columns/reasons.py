"""Why outcomes are missing, where a file's labels say: not all are nonrespondents."""

from collections.abc import Hashable, Sequence

import pandas as pd

from nonignorable.analysis.columns.cells import parse_numbers
from nonignorable.analysis.columns.declarations import labelled_codes, reasons_among
from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.columns.where import leaving_out
from nonignorable.errors import InputError
from nonignorable.files.cell_types import Reasons
from nonignorable.files.statistical import NOT_ASKED
from nonignorable.names import listed


def account_for_missing(columns: Columns, name: Hashable, where: Sequence[str]) -> None:
    """Count an outcome's missing values by label, and refuse people who were never asked."""
    column = columns.find(name)
    codes = {float(code): code.label for code in labelled_codes(column)}
    if "reasons" not in columns.frame.attrs and not codes:
        return
    labels = Reasons.of(columns.frame, column.name)["label"]
    is_declared = columns.is_missing(name, is_outcome=True)
    is_missing = is_declared | labels.notna().to_numpy()
    if codes := {c: label for c, label in codes.items() if not columns.is_real(column.name, c)}:
        labels = labels.fillna(pd.Series(parse_numbers(column)[0], column.index).map(codes))
    declared = columns.missing.values_for(None, column.name)
    doubtful = labels[~(is_declared | reasons_among(columns.frame, column.name, declared))].dropna()
    if unasked := [label for label in doubtful.unique() if NOT_ASKED.search(label)]:
        raise InputError(
            f"{column.name} is {listed(map(repr, unasked))} in {doubtful.isin(unasked).sum():,} "
            "rows. People who were never asked are no nonrespondents, so leave them out with ",
            leaving_out(where, column.name, unasked),
            ". If they do have a value, count them as missing with ",
            columns.missing.and_also(unasked),
            ".",
        )
    if len(counts := labels[is_missing].value_counts()):
        said = listed(f"{count:,} as {label!r}" for label, count in counts.items())
        columns.notes.append(f"Of the missing values of {column.name}, the file labels {said}.")
