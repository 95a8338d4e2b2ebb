"""This module reads a user's own table of published numbers."""

from pathlib import Path

import numpy as np
import pandas as pd

from nonignorable.analysis.columns.cells import as_numbers, rows_named
from nonignorable.errors import InputError
from nonignorable.files.formats import read_table
from nonignorable.files.numerals import numbers_in
from nonignorable.names import find_column, fold, listed, unaliased
from nonignorable.studies.study import Study

_OPTIONAL = ["sd", "replications"]


def read_published(path: Path, study: Study, measures: pd.DataFrame) -> pd.DataFrame:
    """Read a table of published numbers, and spell its keys as `measures` does."""
    try:
        frame = read_table(path, [*study.keys, "value", *_OPTIONAL])
        return _numbers_of(frame, study, study.as_printed(measures))
    except InputError as error:
        raise InputError(f"{path}: ", error.message) from None


def _numbers_of(frame: pd.DataFrame, study: Study, ours: pd.DataFrame) -> pd.DataFrame:
    def refuse(rows: pd.Series, fault: str) -> None:
        if rows.any():
            raise InputError(f"{fault} ({rows_named(rows, rows.to_numpy())}).")

    spellings = {key: list(ours[key].unique()) for key in study.keys}
    spellings["measure"] = list(study.headings)
    numbers = pd.DataFrame(
        {key: _respelt(find_column(frame, key), known) for key, known in spellings.items()}
    )
    method = study.cell[-1]
    numbers[method] = [
        unaliased(name, study.aliases, spellings[method]) for name in numbers[method]
    ]
    refuse(numbers.duplicated(keep=False), "Some rows have the same keys")
    refuse(
        ~numbers["measure"].isin(study.headings),
        f"A measure is none of {listed(study.headings, 9)}",
    )
    numbers["value"] = as_numbers(find_column(frame, "value"))
    refuse(numbers["value"].isna(), "A value is missing")
    for name in _OPTIONAL:
        numbers[name] = as_numbers(find_column(frame, name)) if name in map(fold, frame) else np.nan
    refuse((numbers["sd"] < 0) | (numbers["replications"] < 1), "An sd or a count is too small")
    return numbers


def _respelt(column: pd.Series, known: list[str]) -> pd.Series:
    def plain(text: pd.Series) -> pd.Series:
        text = text.map(fold).replace(["∞", ".inf", "infinity"], "inf").replace("na", "")
        values = pd.Series(numbers_in(text.astype("str")), text.index)
        return text.where(values.isna(), values.map("{:.15g}".format))

    spelling = dict(zip(plain(pd.Series(known, dtype="str")), known, strict=True))
    typed = column.astype("str").fillna("")
    return plain(typed).map(lambda text: spelling.get(text, text)).astype("str")
