"""The rows that are analysed, any population's moments, and which methods apply."""

from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from nonignorable.analysis.checks import first_dependent_in
from nonignorable.analysis.columns.cells import as_numbers
from nonignorable.errors import InputError, Option
from nonignorable.estimators.arrays import Floats, Integers, Mask
from nonignorable.estimators.group import Group
from nonignorable.estimators.linear import combined
from nonignorable.estimators.mean.binary import worst_cases
from nonignorable.estimators.survey import StratifiedDesign, SurveyDesign
from nonignorable.names import find_column, fold, listed

MOST_ROWS = 5_000_000
MOST_COLUMNS = 200
MOST_CELLS = 100_000_000
MOST_SPLINE_ROWS = 200_000
#: The most cells that the probit's chain may have, since it reads them all in every pass.
MOST_CHAIN_CELLS = 20_000_000
#: Below this φ, the hot deck's division by φ magnifies the gaps between donors.
LEAST_SPLINE_PHI = 0.01
SPARE_RESPONDENTS = 10
LEAST_NONRESPONDENTS = 3


class Covariates(NamedTuple):
    """The covariates as a matrix, with the names of its columns and terms."""

    #: The matrix has NaN where a covariate is missing.
    values: Floats
    names: list[str]
    #: The terms as the user named them. A term may have many columns.
    terms: list[str]
    #: The variables that are categories.
    factors: dict[str, pd.Categorical]


class Sample(NamedTuple):
    """The outcome, covariates and survey design of the rows that are analysed."""

    #: The fields of an `Outcome`, and then those of `Covariates`.
    outcome: Floats
    outcome_name: str
    event: str | None
    has_other_answers: bool
    covariates: Floats
    covariate_names: list[str]
    terms: list[str]
    factors: dict[str, pd.Categorical]
    design: SurveyDesign
    #: The design in words, such as "weighted by w"; empty if none was given.
    design_summary: str
    #: Each row's place in the user's data.
    rows: Integers
    #: The column of subgroups, and the one that this sample is.
    by: Hashable | None = None
    group: str | None = None

    @property
    def missing(self) -> Mask:
        return np.isnan(self.outcome)

    @property
    def has_gap(self) -> Mask:
        """Find the rows in which a covariate is missing."""
        return np.isnan(self.covariates @ np.ones(self.covariates.shape[1]))

    @property
    def fitted_rows(self) -> Mask:
        """Find the rows that the proxy is fitted to: the respondents who have every covariate."""
        return ~self.missing & ~self.has_gap

    @property
    def worst_cases(self) -> tuple[float, float]:
        return worst_cases(self.outcome, self.design.weights)

    @property
    def respondents_design(self) -> SurveyDesign:
        return self.design.domain(~self.missing)

    @property
    def is_binary(self) -> bool:
        return self.event is not None

    @property
    def rests_on_few(self) -> bool:
        """Say whether a few large weights leave too few respondents, in effect, for the model."""
        effective = self.design.frequencies[self.fitted_rows].sum()
        return bool(effective < len(self.covariate_names) + SPARE_RESPONDENTS / 2)

    @property
    def estimand(self) -> str:
        if self.event is None:
            return f"Mean of {self.outcome_name}"
        is_comparison = self.event == "1" and bool(set(self.outcome_name) & set("<>="))
        return f"Proportion with {self.outcome_name}" + (
            "" if is_comparison else f" = {self.event}"
        )

    @property
    def group_title(self) -> str:
        return f"{self.by} = {self.group}"

    def of_rows(self, rows: Mask | Integers) -> "Sample":
        """Select some rows, which stay a part of the whole design."""
        return self._replace(
            outcome=self.outcome[rows],
            covariates=self.covariates[rows],
            factors={name: values[rows] for name, values in self.factors.items()},
            design=self.design.domain(rows),
            rows=self.rows[rows],
        )

    def fixed_order(self, groups: Integers | None) -> Integers:
        """Order the rows with respondents first, and regardless of the order that they came in."""
        z = self.covariates
        if self.has_gap.any():
            z = np.where(np.isnan(z), np.nanmin(z, axis=0) - 1, z)
        spreads = np.ptp(z, axis=0)
        mixture = np.sqrt(np.arange(len(spreads)) + np.pi) / np.where(spreads > 0, spreads, 1)
        keys = [] if self.design.is_simple else self.design.sorting_keys
        keys += [combined(z, mixture), self.outcome]
        return np.lexsort(keys if groups is None else [groups, *keys])


def check_size(rows: int, columns: int) -> None:
    if rows > MOST_ROWS or columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise InputError(
            f"{rows:,} rows by {columns:,} covariate columns is past the limits: {MOST_ROWS:,} "
            f"rows, {MOST_COLUMNS} columns and {MOST_CELLS:,} cells."
        )


def obstacle(method: str, sample: Sample, phis: Iterable[float]) -> str:
    """Say why `method` does not apply, or return "" if it does."""
    rows = len(sample.outcome)
    nonrespondents = int(sample.missing.sum())
    if method in ("spline", "tilt") and sample.is_binary:
        return f"{method} is for a continuous outcome, and this one has two values."
    if method == "spline" and rows > MOST_SPLINE_ROWS:
        return f"spline is limited to {MOST_SPLINE_ROWS:,} rows, and there are {rows:,}."
    if method == "spline" and any(0 < phi < LEAST_SPLINE_PHI for phi in phis):
        return f"spline needs φ = 0 or φ ≥ {LEAST_SPLINE_PHI}."
    cells = rows * (len(sample.covariate_names) + 5)
    if method == "bayes" and sample.is_binary and cells > MOST_CHAIN_CELLS:
        return (
            f"bayes is limited, for a proportion, to {MOST_CHAIN_CELLS:,} rows × (covariate "
            f"columns + 5), and there are {cells:,}."
        )
    if method in ("bayes", "spline") and nonrespondents < LEAST_NONRESPONDENTS:
        return (
            f"{method} needs at least {LEAST_NONRESPONDENTS} nonrespondents, and there are "
            f"{nonrespondents}."
        )
    if method in ("bayes", "spline") and (
        sample.rests_on_few or sample.design.frequencies[sample.missing].sum() < 2
    ):
        return f"{method} needs more respondents or nonrespondents than these weights amount to."
    return ""


def recommended(sample: Sample, phi: float) -> str:
    """Name the method whose row to report under an assumption."""
    if sample.is_binary:
        return "ml"
    return "tilt" if phi > 0 or obstacle("spline", sample, ()) else "spline"


def check_outcome(sample: Sample, bounds: tuple[float, float] | None) -> None:
    """Refuse an outcome that is never observed, does not vary, or lies outside its `bounds`."""
    seen, name = sample.outcome[~sample.missing], sample.outcome_name
    if len(seen) == 0:
        raise InputError(f"There is no respondent: {name} is missing in every row.")
    if len(seen) < 3:
        check_model(sample)
    if not np.ptp(seen):
        raise InputError(
            f"{name} is always {sample.event or f'{seen[0]:g}'}, so there is nothing to model."
        )
    if not sample.respondents_design.has_variance:
        raise InputError("The respondents are all in one cluster, so there is no variance.")
    if bounds is None:
        return
    if sample.is_binary and np.isfinite(bounds).any():
        raise InputError(f"{name} has two values, so it needs no bounds.")
    if seen.min() < bounds[0] or seen.max() > bounds[1]:
        raise InputError(
            f"{name} runs from {seen.min():g} to {seen.max():g}, which is outside the bounds of "
            f"{bounds[0]:g} and {bounds[1]:g}."
        )


def check_model(sample: Sample) -> None:
    """Refuse data in which the regression of the outcome on the covariates is undefined
    or exact.
    """
    seen = sample.fitted_rows
    needed = len(sample.covariate_names) + SPARE_RESPONDENTS
    if seen.sum() < needed:
        which = " who have every covariate" if sample.has_gap.any() else ""
        raise InputError(
            f"The model needs at least {needed} respondents{which}, and there are {seen.sum()}."
        )
    _check_gaps(sample)
    strata = sample.design.counts[1] if isinstance(sample.design, StratifiedDesign) else 1
    columns = len(sample.covariate_names)
    if strata * (columns + 3) ** 2 > MOST_CELLS:
        raise InputError(
            f"With {columns} covariate columns the limit is {MOST_CELLS // (columns + 3) ** 2:,} "
            f"strata, and there are {strata:,}."
        )
    covariance = Group.in_blocks([sample.covariates, sample.outcome], 1.0 * seen).covariance
    for name, spread in zip(sample.covariate_names, np.diag(covariance), strict=False):
        if spread == 0:
            raise InputError(f"The covariate {name} is constant among respondents. Leave it out.")
    dependent = first_dependent_in(covariance)
    if dependent == len(sample.covariate_names):
        if sample.is_binary:
            # The probit names this as separation.
            return
        raise InputError(
            f"{sample.outcome_name} is an exact linear function of the covariates, so its missing "
            "values can be computed and no assumption about them matters."
        )
    if dependent is not None:
        raise InputError(
            f"Among respondents, the covariate {sample.covariate_names[dependent]} duplicates "
            "another, or is a linear combination of others. Leave it out."
        )


def _check_gaps(sample: Sample) -> None:
    """Refuse data in which too few nonrespondents have every covariate to stand for the rest."""
    whole = int((sample.missing & ~sample.has_gap).sum())
    if whole < min(LEAST_NONRESPONDENTS, sample.missing.sum()):
        gaps = np.isnan(sample.covariates[sample.missing]).sum(axis=0)
        raise InputError(
            f"Only {whole} of the {sample.missing.sum():,} nonrespondents have every covariate, so "
            "nothing shows how they differ from respondents. Leave out "
            f"{sample.covariate_names[gaps.argmax()]}, which {gaps.max():,} of them lack."
        )


def population_of(
    sample: Sample, means: Mapping[str, float], covariance: pd.DataFrame | None
) -> Group:
    """Check the population's means and covariance against the sample, and return them."""
    if sample.missing.any():
        raise InputError(
            f"With population means the data must hold respondents only, but {sample.outcome_name} "
            f"is missing in {sample.missing.sum():,} rows."
        )
    given = {fold(name): float(value) for name, value in means.items()}
    if set(given) != {fold(name) for name in sample.covariate_names}:
        raise InputError(
            f"Population means are needed for exactly {listed(sample.covariate_names, 200)}; "
            f"got {listed(means, 200)}."
        )
    for name, column in zip(
        sample.covariate_names, sample.covariates[~sample.has_gap].T, strict=True
    ):
        if not column.min() <= given[fold(name)] <= column.max():
            raise InputError(
                f"The population mean of {name}, {given[fold(name)]:g}, is outside the sample's "
                f"range of {column.min():g} to {column.max():g}. Give shares as fractions."
            )
    target = np.array([given[fold(name)] for name in sample.covariate_names])
    _refuse_impossible_shares(sample, target)
    return Group(np.asarray(1.0), target, _covariance(sample, covariance, target))


def _covariance(sample: Sample, given: pd.DataFrame | None, means: Floats) -> Floats:
    """Return the population's covariance matrix, which only a proportion needs.

    The rows of a `given` one are labelled, or are in the order of its columns.
    """
    names = sample.covariate_names
    if given is None:
        z = sample.covariates[~sample.has_gap]
        # The shares of one covariate's categories determine it.
        if np.isin(z, (0, 1)).all() and z.sum(axis=1).max() == 1:
            return np.diag(means) - np.outer(means, means)
        if sample.is_binary:
            raise InputError(
                "A proportion also needs the population's covariance matrix of "
                f"{listed(names, 200)}: give ",
                Option("population_covariance"),
                ".",
            )
        return np.zeros((len(names), len(names)))
    columns = [find_column(given, name) for name in names]
    order = [label for label in map(fold, given.columns) if label in map(fold, names)]
    rows = order if pd.api.types.is_integer_dtype(given.index) else list(map(fold, given.index))
    if len(given) == len(rows) and set(order) <= set(rows):
        matrix = np.array([as_numbers(column) for column in columns])
        matrix = matrix[:, [rows.index(fold(name)) for name in names]]
        if np.allclose(matrix, matrix.T, 1e-3, 0) and np.linalg.eigvalsh(matrix)[0] > 0:
            return matrix
    raise InputError(
        "The population's covariance matrix must be symmetric and positive definite, with a row "
        f"and a column for each of {listed(names, 200)}."
    )


def _refuse_impossible_shares(sample: Sample, target: Floats) -> None:
    """Refuse shares of mutually exclusive categories that add up to more than 1."""
    z = sample.covariates[~sample.has_gap]
    binary = np.flatnonzero(np.isin(z, (0, 1)).all(axis=0))
    exclusive = z[:, binary].T @ z[:, binary] == 0
    for first in range(len(binary)):
        group = [first]
        for other in range(first + 1, len(binary)):
            if exclusive[other, group].all():
                group.append(other)
        if (total := target[binary[group]].sum()) > 1 + 1e-9:
            raise InputError(
                f"The shares of {listed(sample.covariate_names[k] for k in binary[group])} add up "
                f"to {total:g}, though nobody is in two of them. They cannot exceed 1."
            )
