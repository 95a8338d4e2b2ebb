"""Tables of any measures, with any keys down the side and along the top.

n, λ, the methods and a user's factors are all alike here: columns of text in one tidy table.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from nonignorable.errors import InputError
from nonignorable.names import listed
from nonignorable.presentation.typeset import ERRORS_TEXT, Table, decimals_for, lambda_text, number
from nonignorable.studies.factors import LEVELS, factors_in, level_text, levels_in
from nonignorable.studies.measures import SHARES

HEADINGS = {
    **{"table": "Table", "scenario": "Scenario", "mechanism": "Mechanism", "lambda_a": "λ"},
    **{"method": "Method", "truth": "Truth", "model": "Model", "summary": "Criterion"},
    **{"measure": "Measure", "used": "Used", "failed": "Failed", "bias": "Bias", "rmse": "RMSE"},
    **{"ciw": "Width", "coverage": "Coverage", "empirical_se": "Empirical SE", "mse": "MSE"},
    **{"model_se": "Model SE", "model_se_error": "Error of model SE", "rejection": "Rejection"},
    **{"bias_eliminated_coverage": "Bias-eliminated coverage", "picked": "Picked"},
    **{"relative_precision": "Relative precision", "deviance": "Mean deviance", "p_d": "pD"},
    **{"dic": "DIC", "gof": "GOF", "complexity": "Complexity", "c_inf": "C_∞", "c_k": "C_k"},
}
#: A table gives shares in per cent, which these measures are already.
_PERCENTAGES = ("model_se_error", "relative_precision")
COUNTS = ("used", "failed")
#: The keys that only some methods or measures have. The others hold at every value of them.
_OPTIONAL = ("lambda_a", "summary")
_MOST_COLUMNS, _LONGEST_GROUP = 60, 12


@dataclass(frozen=True)
class TableLayout:
    """Which numbers a table has, and where. docs/tables.md explains the fields."""

    rows: Sequence[str]
    measures: Sequence[str]
    columns: Sequence[str] = ("measure",)
    caption: str = ""
    where: Mapping[str, Any] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    digits: int | Mapping[str, int] = field(default_factory=dict)
    mcse: bool = True


def tidy(measures: pd.DataFrame, keys: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    """Give the measures with every key and factor as text, and the names of those columns.

    The counts of fits become measures too.
    """
    if "artefact" in measures:
        measures = measures[measures["artefact"] == ""]
    factors = factors_in(measures)
    if factors:
        labels = measures[LEVELS].fillna("")
        levels = {label: levels_in(label) for label in labels.unique()}
        measures = measures.assign(
            **{name: [levels[label].get(name, "") for label in labels] for name in factors}
        )
    keys = [key for key in keys if key != LEVELS]
    keys = [*keys[: keys.index("n")], *factors, *keys[keys.index("n") :]]
    numbers = measures.reindex(columns=[*keys, "value", "mcse", *COUNTS])
    cells = numbers.drop_duplicates(
        [key for key in keys if key not in ("measure", "summary", "table")]
    )
    cells = cells.assign(**dict.fromkeys({"summary"} & {*keys}, ""), mcse=np.nan)
    counts = [cells.assign(measure=count, value=cells[count]) for count in COUNTS]
    return pd.concat([numbers, *counts], ignore_index=True), keys


def selected(layout: TableLayout, numbers: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Select a layout's numbers, in its order, and refuse a layout that would hide or mix any."""
    placed = [*layout.rows, *layout.columns]
    for key in (*placed, *layout.where):
        if key not in keys:
            raise InputError(f"There is no key {key}. The keys are {listed(keys, 30)}.")
        if placed.count(key) > 1:
            raise InputError(f"{key} is in rows and columns more than once.")
    known = {
        _spelt(text)
        for key in keys
        for value in numbers[key].unique()
        for text in (key, value, f"{key}={value}")
    }
    for text in layout.labels:
        if _spelt(text) not in known:
            raise InputError(f"labels: {text} is no key, level, method or measure of this study.")

    order = {key: list(numbers[key].unique()) for key in keys}
    for key, wanted in {"measure": list(layout.measures), **layout.where}.items():
        spelling = {_spelt(value): value for value in numbers[key].unique() if value}
        wanted = list(map(_spelt, wanted if isinstance(wanted, list) else [wanted]))
        for value in (value for value in wanted if value not in spelling):
            raise InputError(
                f"There is no {key} {value}. There are: {listed(spelling.values(), 30) or 'none'}."
            )
        order[key] = [*[""] * (key in _OPTIONAL), *dict.fromkeys(map(spelling.get, wanted))]
        numbers = numbers[numbers[key].isin(order[key])]

    # A table's name stands for its scenario and mechanism, and adds nothing to the other keys.
    implied = {"table", *(("scenario", "mechanism") if "table" in placed else ())}
    for key in (key for key in keys if key not in {*placed, *implied}):
        values = [value for value in numbers[key].unique() if value or key not in _OPTIONAL]
        if len(values) > 1:
            raise InputError(
                f"{key} takes several values ({listed(v or 'none' for v in values)}), and "
                "nothing is averaged. Put it in rows or columns, or choose one value in where."
            )
    numbers = numbers.drop_duplicates(placed)
    if (count := len(numbers[list(layout.columns)].drop_duplicates())) > _MOST_COLUMNS:
        raise InputError(
            f"It has {count} columns, and the limit is {_MOST_COLUMNS}. Move a key to rows."
        )
    return numbers.astype({key: pd.CategoricalDtype(order[key], ordered=True) for key in placed})


def lay_out(layout: TableLayout, numbers: pd.DataFrame) -> Table:
    """Lay out the numbers that `selected` gave."""
    rows, columns = list(layout.rows), list(layout.columns)
    numbers = numbers.assign(text=_cells(layout, numbers))
    shown = numbers
    if ("lambda_a" in rows and "method" in columns) or ("lambda_a" in columns and "method" in rows):
        # A method without a λ stands beside the others at each.
        is_free = numbers["lambda_a"] == ""
        lambdas = numbers.loc[~is_free, ["lambda_a"]].drop_duplicates()
        spread = numbers[is_free].drop(columns="lambda_a").merge(lambdas, how="cross")
        shown = pd.concat([numbers[~is_free], spread]) if len(lambdas) else numbers
    down, across = (
        list(shown[keys].drop_duplicates().sort_values(keys).itertuples(index=False, name=None))
        for keys in (rows, columns)
    )
    cells = dict(
        zip(shown[rows + columns].itertuples(index=False, name=None), shown["text"], strict=True)
    )

    body, since = [], 0
    for k, row in enumerate(down):
        # Every so often a row has all its labels, so that a page can begin with it.
        since = (
            since + 1 if k and row[:-1] == down[k - 1][:-1] and since + 1 < _LONGEST_GROUP else 0
        )
        labels = [_label(layout, key, value) for key, value in zip(rows, row, strict=True)]
        labels[:-1] = [""] * (len(rows) - 1) if since else labels[:-1]
        body.append([*labels, *(cells.get((*row, *column), "") for column in across)])
    *spans, header = (
        [*[""] * len(rows), *(_label(layout, key, column[level], named=True) for column in across)]
        for level, key in enumerate(columns)
    )
    header[: len(rows)] = [_heading(layout, key) for key in rows]
    table = Table(layout.caption, header, body, len(rows), spans, is_flexible=True)
    return table.adding(*_notes(layout, numbers))


def usual_table(
    caption: str,
    measures: pd.DataFrame,
    keys: Sequence[str],
    rows: Sequence[str],
    names: Sequence[str],
    **fields: Any,
) -> Table:
    """Lay out a study's own table, with the factors and then `rows` down the side.

    A key with one value goes into the caption, and a measure that nothing has is left out.
    """
    numbers, keys = tidy(measures, keys)
    has_value = set(numbers.loc[numbers["value"].notna(), "measure"]) - {"failed"}
    has_value |= {"failed"} if numbers["failed"].any() else set()
    names = [name for name in names if name in has_value or name == names[0]]
    numbers = numbers[numbers["measure"].isin(names)]
    side = [key for key in keys if key in (*factors_in(measures), *rows[:-1])]
    values = {key: [value for value in numbers[key].unique() if value] for key in side}
    fixed = [
        f"{HEADINGS.get(key, key)} = {lambda_text(levels[0])}"
        for key, levels in values.items()
        if len(levels) == 1
    ]
    side = [key for key, levels in values.items() if len(levels) > 1]
    side.sort(key=lambda key: key == "summary")
    caption = f"{caption} {', '.join(fixed)}." if fixed else caption
    layout = TableLayout([*side, rows[-1]], names, caption=caption, **fields)
    return lay_out(layout, selected(layout, numbers, keys))


def _cells(layout: TableLayout, numbers: pd.DataFrame) -> pd.Series:
    """Format each number. An error has the decimals of its estimate."""
    cells = pd.Series("", numbers.index)
    for (name, *_), group in numbers.groupby(
        [k for k in ("measure", "summary") if k in numbers], observed=True
    ):
        scaled = group[["value", "mcse"]].astype(float) * (100 if name in SHARES else 1)
        given = layout.digits if isinstance(layout.digits, int) else layout.digits.get(name)
        digits = 0 if name in COUNTS else _decimals(name, scaled) if given is None else given
        cells[group.index] = [
            number(value, digits)
            + (f" ({number(mcse, digits)})" if layout.mcse and np.isfinite(value + mcse) else "")
            for value, mcse in scaled.to_numpy()
        ]
    return cells


def _decimals(measure: str, scaled: pd.DataFrame) -> int:
    """Count the decimals that show the first digit of all but the very least Monte Carlo errors."""
    if measure in (*SHARES, *_PERCENTAGES):
        return max(decimals_for(scaled["mcse"].median()), 1)
    # Two methods with one estimate differ by rounding alone.
    errors = scaled["mcse"][scaled["mcse"] > 1e-12]
    if errors.empty:
        return min(decimals_for(scaled["value"].abs().max() / 1000), 6) or 1
    return decimals_for(max(errors.min(), errors.median() / 30))


def _notes(layout: TableLayout, numbers: pd.DataFrame) -> list[str]:
    """Say what the caption must: the units where no heading has them, the errors and failures."""
    is_headed = "measure" in (*layout.rows, *layout.columns)
    notes = [] if is_headed else [f"Entries: {_heading(layout, numbers['measure'].iloc[0])}."]
    notes += [ERRORS_TEXT] if layout.mcse and numbers["mcse"].notna().any() else []
    if numbers["value"].isna().any():
        notes.append(
            "n/a: the method does not give what this needs, or too few of its fits succeeded."
        )
    fitted = "method" if "method" in numbers else "model"
    # A criterion, a summary or a further number can fail where its fit did not.
    cell = numbers.columns.difference(
        ["table", "summary", "measure", "value", "mcse", "text", *COUNTS]
    )
    is_own = numbers["failed"] > numbers.groupby(list(cell), observed=True)["failed"].transform(
        "min"
    )
    worst: dict[str, str] = {}
    failing = (
        numbers.assign(text=is_own)
        .query("failed > 0")
        .sort_values("failed", ascending=False, kind="stable")
    )
    for row in failing.to_dict("records"):
        name = _label(layout, fitted, row[fitted])
        name = (
            f"{row.get('summary') or _heading(layout, row['measure'])} of {name}"
            if row["text"]
            else name
        )
        worst.setdefault(
            name, f"{name}, up to {row['failed']:,.0f} of {row['failed'] + row['used']:,.0f}"
        )
    return (
        [*notes, f"Failed fits are left out: {'; '.join(worst.values())} in a cell."]
        if worst
        else notes
    )


def _heading(layout: TableLayout, name: str) -> str:
    """Name a key or a measure."""
    unit = " (%)" if name in (*SHARES, *_PERCENTAGES) else ""
    return _own_label(layout, name) or HEADINGS.get(name, name.replace("mean_", "Mean ", 1)) + unit


def _label(layout: TableLayout, key: str, value: str, named: bool = False) -> str:
    """Name a key's value. Along the top no heading names the key, so a level is `named` by it."""
    if key == "measure":
        return _heading(layout, value)
    text = _own_label(layout, f"{key}={value}") or _own_label(layout, value) or lambda_text(value)
    speaks_for_itself = key in ("method", "model", "summary", "scenario", "truth", "table")
    return (
        f"{_heading(layout, key)} = {text}" if named and value and not speaks_for_itself else text
    )


def _own_label(layout: TableLayout, name: str) -> str:
    return next((own for text, own in layout.labels.items() if _spelt(text) == _spelt(name)), "")


def _spelt(value: Any) -> str:
    """Spell a value in one way, whether it comes from the settings or from the measures."""
    text = level_text(value).lower().replace(" ", "")
    try:
        return level_text(float(text.replace(".inf", "inf").replace("∞", "inf")))
    except ValueError:
        return text
