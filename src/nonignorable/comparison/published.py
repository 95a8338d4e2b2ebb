"""Reading a user's own table of published numbers."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from nonignorable.analysis.columns.cells import as_numbers, rows_named
from nonignorable.errors import InputError
from nonignorable.files.cells import numbers_in
from nonignorable.files.formats import read_table
from nonignorable.names import find_column, fold, listed, unaliased
from nonignorable.studies.factors import LEVELS, factors_in, label_of
from nonignorable.studies.layouts import COUNTS, tidy
from nonignorable.studies.measures import WHOLES
from nonignorable.studies.study import Study

_OPTIONAL = ["sd", "mcse", "replications", "rounding"]


def read_published(path: Path, study: Study, planned: Iterable[Mapping[str, str]]) -> pd.DataFrame:
    """Read a table of published numbers, and spell its keys as those of the `planned` numbers."""
    cells = pd.DataFrame(planned).reindex(columns=[*study.keys, LEVELS]).astype("str")
    ours, keys = tidy(cells, study.keys)
    try:
        frame = read_table(path, [*keys, "value", *_OPTIONAL])
        numbers = _keys_in(frame, study, ours[~ours["measure"].isin(COUNTS)][keys])
        if factors := factors_in(cells):
            numbers[LEVELS] = _levels_of(numbers[factors], cells[LEVELS].unique())
        return _with_values(numbers.drop(columns=factors), frame, study)
    except InputError as error:
        raise InputError(f"{path}: ", error.message) from None


def _keys_in(frame: pd.DataFrame, study: Study, ours: pd.DataFrame) -> pd.DataFrame:
    """Read each row's keys. One that the others determine may be left out."""
    known = {key: list(ours[key].unique()) for key in ours}
    known["measure"] = list(dict.fromkeys([*study.headings, *known["measure"]]))
    method = study.cell[-1]
    given = [key for key in ours if key in (method, "measure") or fold(key) in map(fold, frame)]
    numbers = pd.DataFrame({key: _respelt(find_column(frame, key), known[key]) for key in given})
    numbers[method] = [unaliased(name, study.aliases, known[method]) for name in numbers[method]]
    for key in {"n", "lambda_a"} & set(given):
        is_number = pd.to_numeric(numbers[key], errors="coerce").notna()
        _refuse(~is_number & (numbers[key] != ""), f"{key} is not a number")
    is_further = numbers["measure"].str.startswith("mean_")
    _refuse(
        ~numbers["measure"].isin(known["measure"]) & ~is_further,
        f"A measure is none of {listed(known['measure'], 30)}",
    )

    # Of the first study's keys, none depends on the measure.
    by = given if "summary" in ours else [key for key in given if key != "measure"]
    cells = ours[[key for key in ours if key in by or key not in given]].drop_duplicates()
    matched = cells.merge(numbers[by].drop_duplicates())
    for key in (key for key in reversed(list(cells)) if key not in given):
        if (matched.groupby(by)[key].nunique() > 1).any():
            raise InputError(
                f"It needs a column {key}, since the run has several: {listed(known[key])}."
            )
    filled = numbers.merge(matched, how="left", on=by).set_axis(numbers.index).fillna("")
    _refuse(numbers.duplicated(keep=False), "Some rows have the same keys")
    # A row that matches no cell is not run, and still needs a table to be listed under.
    return filled[list(ours)].assign(table=filled["table"].replace("", "other"))


def _levels_of(factors: pd.DataFrame, known: Iterable[str]) -> list[str]:
    """Name each row's combination of levels, in the order that its scenario has them."""
    spelling = {frozenset(label.split(", ")): label for label in known}
    labels = (label_of({k: v for k, v in row.items() if v}) for row in factors.to_dict("records"))
    return [spelling.get(frozenset(label.split(", ")), label) for label in labels]


def _with_values(numbers: pd.DataFrame, frame: pd.DataFrame, study: Study) -> pd.DataFrame:
    numbers["value"] = as_numbers(find_column(frame, "value"))
    _refuse(numbers["value"].isna(), "A value is missing")
    for name in _OPTIONAL:
        numbers[name] = as_numbers(find_column(frame, name)) if name in map(fold, frame) else np.nan
    _refuse(
        (numbers[_OPTIONAL] < [0, 0, 1, 0]).any(axis=1),
        "An sd, mcse, rounding or count is too small",
    )
    whole = numbers["measure"].map(WHOLES)
    _refuse(
        whole.notna() & ~numbers["value"].between(0, whole),
        "A share is out of range: noncoverage is a count in 1000, and the others are from 0 to 1",
    )
    unstated = numbers[numbers["rounding"].isna()]
    numbers["rounding"] = numbers["rounding"].fillna(_assumed_rounding(unstated, study))
    return numbers


def _assumed_rounding(numbers: pd.DataFrame, study: Study) -> pd.Series:
    """Assume the supplement's rounding, or three decimals, unless the values contradict that."""
    rows = numbers.to_dict("records")
    decimals = [study.decimals(row) if row["measure"] in study.headings else 3 for row in rows]
    unit, value = 10.0 ** -pd.Series(decimals, numbers.index, float), numbers["value"]

    def is_multiple(of: pd.Series) -> pd.Series:
        return (value / of - (value / of).round()).abs() < 1e-6

    for _ in range(6):
        unit = unit.where(
            is_multiple(unit).groupby([numbers["measure"], unit]).transform("all"), unit / 10
        )
    # None, and all, say nothing of the rounding.
    telling = numbers[(value != 0) & (value != numbers["measure"].map(WHOLES))]
    for _, group in [(None, telling), *telling.groupby("measure")]:
        coarser = 10 * unit[group.index]
        # Fewer than five values end in 0 by chance too often, unless the rounding would matter.
        is_enough = len(group) >= 5 or (
            len(group) >= 3 and (coarser / group["value"].abs()).median() > 0.02
        )
        if is_enough and is_multiple(10 * unit)[group.index].all():
            raise InputError(
                f"The values of {listed(group['measure'].unique())} are all multiples of "
                f"{coarser.min():g}, and a rounding of {coarser.min() / 10:g} is assumed. Add a "
                "column rounding, with the unit of each one's last printed digit."
            )
    return unit


def _refuse(rows: pd.Series, fault: str) -> None:
    if rows.any():
        raise InputError(f"{fault} ({rows_named(rows, rows.to_numpy())}).")


def _respelt(column: pd.Series, known: list[str]) -> pd.Series:
    def plain(text: pd.Series) -> pd.Series:
        text = text.map(fold).replace(["∞", ".inf", "infinity"], "inf").replace("na", "")
        values = pd.Series(numbers_in(text.astype("str")), text.index)
        return text.where(values.isna(), values.map("{:.15g}".format))

    spelling = dict(zip(plain(pd.Series(known, dtype="str")), known, strict=True))
    typed = column.astype("str").fillna("")
    return plain(typed).map(lambda text: spelling.get(text, text.replace(" ", "_"))).astype("str")
