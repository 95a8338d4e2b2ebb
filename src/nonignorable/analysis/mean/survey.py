"""This module reads a survey's design from the columns that describe it."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nonignorable.analysis.columns.cells import rows_named
from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.columns.where import rows_where
from nonignorable.analysis.mean.replicate_weights import ReplicateOptions, read_replicates
from nonignorable.analysis.mean.roles import Column, column_of, design_numbers
from nonignorable.analysis.options import chosen
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats, Integers, Mask
from nonignorable.estimators.survey.design import SurveyDesign
from nonignorable.estimators.survey.stratified import StratifiedDesign
from nonignorable.messages import Option
from nonignorable.names import listed


class DesignOptions(NamedTuple):
    """Hold the options of a design, under the names of their arguments."""

    weights: Column
    strata: Column
    cluster: Column
    fpc: Column
    lonely: str | None
    replicates: ReplicateOptions


class Survey(NamedTuple):
    """Hold a survey's design, and the rows of the data that it covers."""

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
