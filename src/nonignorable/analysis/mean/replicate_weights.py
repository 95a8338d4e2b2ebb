"""This module reads and checks the replicate weights that a survey's publisher supplies."""

import math
import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from nonignorable.analysis.columns.cells import parse_numbers, rows_named
from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.mean.roles import column_of, design_numbers
from nonignorable.analysis.options import check_range, chosen
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats, Mask
from nonignorable.estimators.survey.replicate_weights import (
    METHODS,
    ReplicateDesign,
    multiplier_of,
    stratified_multipliers,
)
from nonignorable.estimators.survey.replication import Reweighting
from nonignorable.messages import Option
from nonignorable.names import listed, matches_pattern

MOST_CELLS = 200_000_000
#: A pattern of columns' names, the names themselves, or the values by row and replicate.
ReplicateColumns: TypeAlias = str | Sequence[str] | pd.DataFrame | Floats | None


class ReplicateOptions(NamedTuple):
    """Hold the options that name the replicate weights and their method."""

    columns: ReplicateColumns
    method: str | None
    fay: float | None
    scale: float | Sequence[float] | None
    df: int | None
    empty_as_zero: bool

    @property
    def are_given(self) -> bool:
        return any(option is not None for option in self[:-1])


class FoundReplicates(NamedTuple):
    """Hold the design that replicate weights give, its description, and their columns' names."""

    design: ReplicateDesign
    summary: str
    names: list[Hashable]


def read_replicates(
    columns: Columns, options: ReplicateOptions, weight: Hashable, weights: Floats, kept: Mask
) -> FoundReplicates:
    """Read the replicate weights of the `kept` rows, which are those that the analysis chose.

    `weights` are the full sample's weights, and `weight` is their column.
    """
    found = _columns(columns.frame, options.columns, weight)
    used = weights > 0
    if len(found) * len(weights) > MOST_CELLS:
        raise InputError(f"The replicate weights are past the limit of {MOST_CELLS:,} cells.")
    method, multiplier = _multiplier(options, len(found))
    factors = np.empty((len(found), used.sum()))
    for column, own in zip(found, factors, strict=True):
        # The American Community Survey's can be negative.
        may_be_negative = method == "sdr" or options.scale is not None
        values = _numbers(columns, column[kept], may_be_negative, options.empty_as_zero)
        if (stray := (values != 0) & ~used[kept]).any():
            raise InputError(
                f"The replicate weight {column.name} is not 0 where {weight} is: "
                f"{rows_named(column[kept], stray)}."
            )
        if kept.all() and not values.any():
            raise InputError(f"The replicate weight {column.name} is zero in every row.")
        own[:] = values[used[kept]] / weights[used]
    names = [column.name for column in found]
    if method == "jackknife" and seem_refusal_of_strata(factors):
        raise _refusal_of_strata(stratified_multipliers(factors))
    if options.df is not None:
        check_range("The replicates' degrees of freedom", options.df, 1, math.inf)
    _check_factors(factors, weights[used], multiplier, listed(names, 3), columns.notes)
    replicates = Reweighting(multiplier, factors)
    design = ReplicateDesign(weights[used] / weights.max(), replicates, options.df)
    summary = f"{len(found)} replicate weights ({names[0]} to {names[-1]}; {method})"
    return FoundReplicates(design, summary, names)


def _columns(data: pd.DataFrame, given: ReplicateColumns, weight: Hashable) -> list[pd.Series]:
    if given is None:
        raise InputError("Name the replicates' columns with ", Option("replicate_weights"), ".")
    if isinstance(given, str):
        # A pattern such as PWGTP* also matches the full sample's weight.
        found = [c for name, c in data.items() if matches_pattern(name, given) and name != weight]
        _refuse_strangers(found, given)
    elif np.ndim(given) == 2:
        table = given if isinstance(given, pd.DataFrame) else pd.DataFrame(np.asarray(given))
        # An array takes the data's index. If its length is wrong, `column_of` refuses it.
        if table is not given and len(table) == len(data):
            table = table.set_axis(data.index)
        found = [column_of(data, "replicate_weights", column) for _, column in table.items()]
    else:
        found = [column_of(data, "replicate_weights", name) for name in given]
    if len(found) < 2:
        source = f" that match {given!r}" if isinstance(given, str) else ""
        raise InputError(
            f"At least 2 replicate weights are needed, and there are {len(found)}{source}. The "
            f"columns are {listed(data.columns, 30)}."
        )
    if len({column.name for column in found} - {weight}) < len(found):
        raise InputError(f"The replicate weights must differ from one another and from {weight}.")
    return found


def _refuse_strangers(found: list[pd.Series], pattern: str) -> None:
    """Refuse a column that matches the pattern, but is not named as most of the others are."""
    stems = pd.Series([re.sub(r"\d+", "[0-9]*", str(column.name)) for column in found])
    for stem, count in stems.value_counts()[:1].items():
        if len(found) / 2 < count < len(found):
            names = listed(c.name for c, own in zip(found, stems, strict=True) if own != stem)
            raise InputError(
                f"{pattern!r} also matches {names}, which is not named as the replicate weights "
                "are. If it is none of them, give ",
                Option("replicate_weights", stem),
                "; otherwise rename it.",
            )


def _numbers(columns: Columns, column: pd.Series, may_be_negative: bool, fill: bool) -> Floats:
    values, unread = parse_numbers(column)
    if (empty := np.isnan(values)).any() and not unread.any():
        if not fill:
            raise InputError(
                f"The replicate weight {column.name} is missing in {rows_named(column, empty)}. If "
                "the survey writes 0 as an empty cell, give ",
                Option("empty_as_zero", True),
                ".",
            )
        values = np.where(empty, 0, values)
    column = column if unread.any() else pd.Series(values, column.index, name=column.name)
    return design_numbers(columns.on(column.to_frame()), "replicate weight", may_be_negative)


def _refusal_of_strata(scales: Floats | None) -> InputError:
    scale, df = Option("replicate_scale"), Option("replicate_df")
    if scales is not None:
        scale = scale._replace(value=scales[: None if np.ptp(scales) else 1].round(6).tolist())
        df = df._replace(value=round(scales.sum()))
    return InputError(
        "These replicates seem to be a stratified jackknife's, and the method jackknife is for one "
        "without strata. In its place give ",
        *(scale, " and ", df),
        ", if the survey's documentation agrees.",
    )


def _multiplier(options: ReplicateOptions, count: int) -> tuple[str, Floats]:
    """Give the method's name, and what it multiplies the squared deviations by."""
    _, method, fay, scale, *_ = options
    if (method is None) == (scale is None):
        raise InputError(
            "The survey's documentation says how its replicates give a variance. Give either ",
            Option("replicate_method"),
            f" ({', '.join(METHODS)}) or the multiplier itself, as ",
            Option("replicate_scale"),
            ".",
        )
    method = method and chosen("replicate method", method, METHODS)[0]
    if (method == "fay") != (fay is not None):
        raise InputError(
            Option("fay"), " goes with ", Option("replicate_method", "fay"), ", which needs it."
        )
    if method is not None:
        check_range("Fay's coefficient", fay or 0, 0, 0.999)
        name = method + ("" if fay is None else f" {fay:g}")
        return name, np.full(count, multiplier_of(method, count, fay or 0))
    scales = np.atleast_1d(np.asarray(scale, float))
    if len(scales) not in (1, count) or not ((scales > 0) & np.isfinite(scales)).all():
        raise InputError(
            f"The replicates' scale must be a positive number, or one for each of the {count}; got "
            f"{listed(f'{value:g}' for value in scales)}."
        )
    return "a scale each" if np.ptp(scales) else f"scale {scales[0]:g}", np.resize(scales, count)


def _check_factors(
    factors: Floats, weights: Floats, multiplier: Floats, names: str, notes: list[str]
) -> None:
    some = slice(None, None, len(weights) // 5000 + 1)
    means = factors[:, some].mean(axis=0)
    if not np.ptp(factors, axis=0).any():
        raise InputError(f"The replicate weights {names} are all alike, so they give no variance.")
    # Columns that were factors already are now divided by the weight: a log-log slope of −1.
    logs = np.log([weights[some][means > 0], means[means > 0]])
    if logs[0].std() > 0.1 and np.polyfit(logs[0], logs[1], 1)[0] < -0.75:
        raise InputError(
            f"The replicate weights {names} do not follow the weight, so they seem to be factors. "
            "Multiply each by the weight."
        )
    # Under every method, one row's factors alone give a relative variance of about 1. A wrong
    # multiplier is usually off fourfold or more. The upper quartile ignores rows that never vary.
    relative = multiplier @ (factors[:, some] / np.median(means) - 1) ** 2
    if not 0.55 < (usual := float(np.quantile(relative, 0.75))) < 2.5:
        notes.append(
            f"The replicate weights vary {usual:.2g} times as much as is usual under this method, "
            "and so does every variance. Check the method against the survey's documentation."
        )
