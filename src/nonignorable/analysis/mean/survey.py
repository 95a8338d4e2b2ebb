"""Reading a survey's design: weights, strata and clusters, or replicate weights."""

import math
import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nonignorable.analysis.checks import check_range, chosen
from nonignorable.analysis.columns.cells import parse_numbers, rows_named
from nonignorable.analysis.columns.covariates import Column, column_of, design_numbers
from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.columns.where import rows_where
from nonignorable.errors import InputError, Option
from nonignorable.estimators.arrays import Floats, Integers, Mask
from nonignorable.estimators.survey import (
    METHODS,
    ReplicateDesign,
    Reweighting,
    StratifiedDesign,
    SurveyDesign,
    multiplier_of,
    seem_stratified,
    stratified_multipliers,
)
from nonignorable.names import listed, matches_pattern

MOST_CELLS = 200_000_000
#: A pattern of columns' names, the names themselves, or the values by row and replicate.
ReplicateColumns: TypeAlias = str | Sequence[str] | pd.DataFrame | Floats | None


class ReplicateOptions(NamedTuple):
    """The options that name the replicate weights and their method."""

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
    """The design that replicate weights give, its description, and their columns' names."""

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
    for column, replicate in zip(found, factors, strict=True):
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
        replicate[:] = values[used[kept]] / weights[used]
    names = [column.name for column in found]
    if method == "jackknife" and seem_stratified(factors):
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
            names = listed(
                c.name for c, found_stem in zip(found, stems, strict=True) if found_stem != stem
            )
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


class DesignOptions(NamedTuple):
    """The options of a design, under the names of their arguments."""

    weights: Column
    strata: Column
    cluster: Column
    fpc: Column
    lonely: str | None
    replicates: ReplicateOptions


class Survey(NamedTuple):
    """A survey's design, and the rows of the data that it covers."""

    #: The rows that completed copies need, the rows that are analysed, and the latter's design.
    kept: Mask
    used: Mask
    design: SurveyDesign
    #: The design in words, and the names of its columns.
    summary: str
    names: list[Hashable]


def chosen_rows(columns: Columns, subset: ArrayLike | None, where: Sequence[str]) -> Mask:
    """Find the rows that `where` and `subset` both keep, and note how many those are."""
    kept = rows_where(columns, where)
    if where:
        columns.notes.append(
            f"Choosing {', '.join(where)} keeps {kept.sum():,} of {len(kept):,} rows, and leaves "
            f"out {(~kept).sum():,}."
        )
    return kept if subset is None else kept & _subset(column_of(columns.frame, "subset", subset))


def read_survey(columns: Columns, options: DesignOptions, kept: Mask) -> Survey:
    """Read the design of the `kept` rows. The others keep their clusters in it."""
    roles = {role: getattr(options, role) for role in ("weights", "strata", "cluster", "fpc")}
    given = {role: column_of(columns.frame, role, c) for role, c in roles.items() if c is not None}
    names = [column.name for column in given.values()]
    weights, said = kept.astype(float), []
    if "weights" in given:
        weights[kept] = _weights(columns.on(given["weights"][kept].to_frame()))
        said.append(f"weighted by {given['weights'].name}")
    used = weights > 0
    if options.replicates.are_given:
        if set(given) != {"weights"} or options.lonely:
            raise InputError(
                "Replicate weights stand for the whole design. Give them with ",
                Option("weights"),
                ", and without strata, clusters or a finite population correction.",
            )
        found = read_replicates(columns, options.replicates, names[0], weights, kept)
        return Survey(kept, used, found.design, f"{said[0]}, {found.summary}", names + found.names)
    design = _stratified(columns, given, weights / weights.max(), options.lonely)
    units, strata = design.counts
    parts = {"cluster": f"{units:,} clusters", "strata": f"{strata:,} strata"}
    parts["fpc"] = "a finite population correction"
    said += [f"{part} ({given[role].name})" for role, part in parts.items() if role in given]
    needs_all = bool(given.keys() - {"weights"})
    return Survey(kept | needs_all, used, design, ", ".join(said), names)


def _stratified(
    columns: Columns, given: dict[str, pd.Series], weights: Floats, lonely: str | None
) -> StratifiedDesign:
    used = weights > 0
    codes = {}
    placed = np.ones(len(weights), bool)
    for role in given.keys() & {"strata", "cluster"}:
        codes[role] = _codes(columns.on(given[role].to_frame()), used)
        placed &= codes[role] >= 0
    strata, clusters = (codes[r][placed] if r in codes else None for r in ("strata", "cluster"))
    whole = StratifiedDesign.of(weights[placed], strata, clusters)
    if "fpc" in given:
        sizes = columns.on(given["fpc"][placed].to_frame())
        whole = replace(whole, fractions=_fractions(sizes, whole))
    alone = (whole.sizes == 1) & (whole.fractions < 1)
    rows = np.flatnonzero(placed)[alone[whole.stratum[whole.unit]] & used[placed]]
    if lonely is not None:
        (lonely,) = chosen("rule for a lonely cluster", lonely, ("adjust", "certainty"))
    if codes and len(rows):
        columns.notes.append(_on_lonely_clusters(given, rows, lonely, int(whole.sizes.max())))
        whole = replace(
            whole, fractions=np.where(alone & (lonely == "certainty"), 1, whole.fractions)
        )
    return whole.domain(used[placed])


def _fractions(columns: Columns, design: StratifiedDesign) -> Floats:
    """Read each stratum's sampling fraction, from that or from its population's number of units."""
    column = columns.frame.iloc[:, 0]
    values = pd.Series(design_numbers(columns, "population size")).groupby(
        design.stratum[design.unit]
    )
    stated = values.first().reindex(range(len(design.fractions))).fillna(0).to_numpy()
    if (varies := (values.transform("nunique") > 1).to_numpy()).any():
        raise InputError(
            f"{column.name} must be the same throughout a stratum, and it varies among "
            f"{rows_named(column, varies)}."
        )
    if stated.max() <= 1:
        return stated
    if (short := stated < design.sizes).any():
        first = short.argmax()
        rows = rows_named(column, design.stratum[design.unit] == first, 2)
        raise InputError(
            f"{column.name} gives a population of {stated[first]:g} units ({rows}), which is fewer "
            f"than the {design.sizes[first]:,} that were sampled from it. Give the number of "
            "first-stage units in every stratum, or the sampling fraction in every stratum."
        )
    return design.sizes / np.maximum(stated, 1)


def _subset(column: pd.Series) -> Mask:
    if not pd.api.types.is_bool_dtype(column) or column.isna().any() or not column.any():
        raise InputError("subset must be True or False in every row, and True in some.")
    return column.to_numpy(bool)


def _weights(columns: Columns) -> Floats:
    name = columns.frame.columns[0]
    weights = design_numbers(columns, "weight")
    if not weights.any():
        raise InputError(f"The weight {name} is zero in every row.")
    if zeros := np.count_nonzero(weights == 0):
        columns.notes.append(
            f"{name} is 0 in {zeros:,} of {len(weights):,} rows, which are neither analysed nor "
            "imputed."
        )
    return weights


def _codes(columns: Columns, used: Mask) -> Integers:
    """Number the labels in their order, with −1 where there is none."""
    name = columns.frame.columns[0]
    labels = columns.labels(name)
    if (absent := labels.isna().to_numpy() & used).any():
        raise InputError(
            f"{name} is missing in {rows_named(labels, absent)}, and the design needs it.",
            columns.hint_if_read_as_missing(name, absent),
        )
    return pd.factorize(labels, sort=True)[0]


def _on_lonely_clusters(
    given: dict[str, pd.Series], rows: Integers, lonely: str | None, most_units: int
) -> str:
    """Give the note on strata that have one cluster, or refuse them if there is no rule."""
    if "strata" not in given:
        raise InputError(f"{given['cluster'].name} has only one cluster, so there is no variance.")
    strata = given["strata"]
    unit = "cluster" if "cluster" in given else "row"
    fact = (
        f"There is only one {unit} in stratum {listed(strata.iloc[rows].unique())} of {strata.name}"
    )
    if most_units == 1:
        raise InputError(f"{fact}, and in every other, so there is no variance.")
    if lonely is None:
        raise InputError(
            f"{fact}. If it was sure to be chosen, give ",
            Option("lonely", "certainty"),
            "; otherwise ",
            Option("lonely", "adjust"),
            " compares it with the overall mean. ",
            "If the file is part of a survey, give the whole, and choose the part with ",
            Option("where"),
            ".",
        )
    return f"{fact}. " + (
        "It adds no variance." if lonely == "certainty" else "It is compared with the overall mean."
    )
