"""The columns of a survey's design and subgroups."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nonignorable.analysis.columns.cells import not_a_number, parse_numbers, rows_named
from nonignorable.analysis.columns.covariates import read_covariate
from nonignorable.analysis.columns.reader import Columns
from nonignorable.analysis.columns.where import rows_where
from nonignorable.arrays import Floats, Integers, Mask
from nonignorable.errors import InputError
from nonignorable.estimators.survey import Design
from nonignorable.messages import Message, Option
from nonignorable.names import find_column, listed

#: A column's name, or its values.
Column = str | ArrayLike | None


class Survey(NamedTuple):
    #: The rows that completed copies need, the rows that are analysed, and the latter's design.
    kept: Mask
    used: Mask
    design: Design
    #: The names of the design's columns, by their role.
    names: dict[str, Hashable]


def column_of(data: pd.DataFrame, role: str, given: Column) -> pd.Series:
    if isinstance(given, str):
        return find_column(data, given)
    if np.shape(given) != (len(data),):  # type: ignore[arg-type]
        raise InputError(
            f"{role} must name a column, or have a value for each of {len(data):,} rows."
        )
    if isinstance(given, pd.Series):
        if not given.index.equals(data.index):
            raise InputError(f"{role} and the data have different indexes. Align them first.")
        return given.rename(role) if given.name is None else given
    return pd.Series(given, data.index, name=role)


def chosen_rows(columns: Columns, subset: ArrayLike | None, where: Sequence[str]) -> Mask:
    kept = rows_where(columns, where)
    if where:
        columns.notes.append(
            f"Choosing {', '.join(where)} keeps {kept.sum():,} of {len(kept):,} rows, and leaves "
            f"out {(~kept).sum():,}."
        )
    return kept if subset is None else kept & _subset(column_of(columns.frame, "subset", subset))


def read_survey(columns: Columns, roles: dict[str, Column], kept: Mask) -> Survey:
    """`roles` has the weights, strata and cluster. Rows that are not used keep their clusters."""
    data = columns.frame
    given = {role: column_of(data, role, c) for role, c in roles.items() if c is not None}
    weights = kept.astype(float)
    if "weights" in given:
        weights[kept] = _weights(columns.on(given["weights"][kept].to_frame()))
    used = weights > 0
    codes, placed = {}, np.ones(len(data), bool)
    for role in ("strata", "cluster"):
        if role in given:
            codes[role] = _codes(columns.on(given[role].to_frame()), used)
            placed &= codes[role] >= 0
    strata, clusters = (codes[r][placed] if r in codes else None for r in ("strata", "cluster"))
    whole = Design.of(weights[placed], strata, clusters)
    lonely = (np.bincount(whole.stratum) == 1)[whole.stratum[whole.unit]] & used[placed]
    if codes and lonely.any():
        raise _one_cluster(given, np.flatnonzero(placed)[lonely])
    if codes:
        kept = np.ones(len(data), bool)
    return Survey(
        kept, used, whole.domain(used[placed]), {role: c.name for role, c in given.items()}
    )


def read_groups(columns: Columns) -> pd.Categorical:
    """From a frame with one column. Rows without a group make one of their own."""
    groups = pd.Categorical(read_covariate(columns, columns.frame.columns[0], "categories"))
    groups = groups.rename_categories(lambda label: str(label))
    if (absent := groups.isna()).any():
        if spelt := columns.read_as_missing(columns.frame.columns[0], absent):
            columns.notes.append(Message("Rows with no subgroup make one of their own.", spelt))
        groups = groups.set_categories(groups.categories.union(["(missing)"], sort=False))
        groups = groups.fillna("(missing)")
    return groups


def _subset(column: pd.Series) -> Mask:
    if not pd.api.types.is_bool_dtype(column) or column.isna().any() or not column.any():
        raise InputError("subset must be True or False in every row, and True in some.")
    return column.to_numpy(bool)


def _weights(columns: Columns) -> Floats:
    column = columns.frame.iloc[:, 0]
    weights, unread = parse_numbers(column)
    if unread.any():
        raise InputError(
            not_a_number(column, unread),
            " A weight must be a number. For rows of labels under the header, give ",
            Option("skip_rows"),
            ".",
        )
    weights = np.where(columns.is_missing(column.name), np.nan, weights)
    for fault, rows in {"missing": np.isnan(weights), "negative": weights < 0}.items():
        if rows.any():
            raise InputError(
                f"The weight {column.name} is {fault} in {rows_named(column, rows)}. Every row "
                "needs a weight of 0 or more; 0 leaves it out."
            )
    if not weights.any():
        raise InputError(f"The weight {column.name} is zero in every row.")
    if zeros := np.count_nonzero(weights == 0):
        columns.notes.append(
            f"{column.name} is 0 in {zeros:,} of {len(weights):,} rows, which are neither analysed "
            "nor imputed."
        )
    return weights / weights.max()


def _codes(columns: Columns, used: Mask) -> Integers:
    """Numbered in the order of their labels, and −1 where empty."""
    name = columns.frame.columns[0]
    labels = columns.labels(name)
    if (absent := labels.isna().to_numpy() & used).any():
        raise InputError(
            f"{name} is missing in {rows_named(labels, absent)}, and the design needs it.",
            columns.read_as_missing(name, absent),
        )
    return pd.factorize(labels, sort=True)[0]


def _one_cluster(given: dict[str, pd.Series], rows: Integers) -> InputError:
    if "strata" not in given:
        return InputError(f"{given['cluster'].name} has only one cluster, so there is no variance.")
    strata, unit = given["strata"], "cluster" if "cluster" in given else "row"
    return InputError(
        f"There is only one {unit} in stratum {listed(strata.iloc[rows].unique())} of "
        f"{strata.name}, so it has no variance. Merge it with a similar stratum. If the file is "
        "part of a survey, give the whole and choose the part with ",
        Option("where"),
        " or ",
        Option("by"),
        ".",
    )
