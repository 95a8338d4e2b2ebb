"""The result of `treatment_effect`, and its completed copies of the data."""

import itertools
import math
import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nonignorable.analysis.checks import check_range, chosen
from nonignorable.analysis.columns.cells import parse_numbers
from nonignorable.analysis.effect.fitting import COLUMNS, KENWARD_ROGER, EffectFit, Fitter
from nonignorable.analysis.effect.grid import TippingGrid
from nonignorable.analysis.effect.printing import describe
from nonignorable.analysis.effect.trial import BY_SUBJECT, PlannedTrial
from nonignorable.analysis.text import Printable
from nonignorable.analysis.trial.reading import unknown_reference
from nonignorable.errors import InputError, Option, UnstableResultWarning
from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.effect.model import ASSUMPTIONS
from nonignorable.names import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class EffectResult(Printable):
    """A trial's effects and adjusted means, by assumption, variance and visit.

    Printing it gives the same tables as the command `nonignorable effect`.
    """

    def __init__(
        self,
        fitter: Fitter,
        fitted: dict[tuple[str, str], EffectFit],
        misfits: set[str],
        has_reference: bool,
        why_shared: str,
        all_visits: bool,
    ) -> None:
        """Keep the fits. `misfits` are the variances whose rows are marked."""
        self._fitter, self._fitted, self._misfits = fitter, fitted, misfits
        self._trial, self._settings = fitter.trial, fitter.settings
        self._has_reference = has_reference
        self._why_shared, self._all_visits = why_shared, all_visits

    @property
    def covariance(self) -> str:
        """Return the covariance that was used: "shared" or "by-arm"."""
        return "by-arm" if self._fitter.model.by_arm else "shared"

    @property
    def visits(self) -> list[str]:
        """Return the names of the visits after the baseline, in the order used."""
        return self._trial.visit_names

    @property
    def notes(self) -> tuple[str, ...]:
        """Return the notes on the analysis, such as who missed a visit and returned."""
        return tuple(self._trial.notes)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """Return the effect for each assumption, variance, visit and contrast.

        Beside those four, the main columns are estimate, se, lower, upper, p_value, df and
        tipping_delta.
        """
        deltas, undefined = self._settings.deltas, (math.nan, math.nan)
        rows = []
        for (assumption, variance), fitted in self._fitted.items():
            convergence = fitted.convergence or undefined
            for visit, arm in itertools.product(range(len(self.visits)), range(1, len(deltas))):
                labels = assumption, variance, self.visits[visit], self._trial.contrast(arm)
                effect = fitted.at(fitted.contrast(arm), visit, deltas)
                imputes = variance != KENWARD_ROGER
                tipping = fitted.tipping_delta(arm, visit) if imputes else undefined
                rows.append((*labels, *effect, deltas[arm], deltas[0], *tipping, *convergence))
        shifts = ["delta", "reference_delta", "tipping_delta", "tipping_delta_mcse"]
        keys = ["assumption", "variance", "visit", "contrast"]
        frame = pd.DataFrame(rows, columns=[*keys, *COLUMNS, *shifts, "ess", "r_hat"])
        frame.insert(frame.shape[1] - 2, "cumulative", self._settings.cumulative)
        misfit = frame["variance"].isin(self._misfits)
        return frame.assign(misfit=misfit, covariance=self.covariance, margin=self._settings.margin)

    @cached_property
    def means(self) -> pd.DataFrame:
        """Return each arm's adjusted mean, for each assumption, variance and visit.

        It is taken at the covariates' means. The columns are those keys, estimate, se, lower and
        upper.
        """
        rows = [
            (*key, name, arm_name, *fitted.at(arm, visit, self._settings.deltas)[:4])
            for key, fitted in self._fitted.items()
            for visit, name in enumerate(self.visits)
            for arm, arm_name in enumerate(self._trial.arm_names)
        ]
        return pd.DataFrame(rows, columns=["assumption", "variance", "visit", "arm", *COLUMNS[:4]])

    def to_frame(self) -> pd.DataFrame:
        """Return a copy of `effects`, as in the command's CSV."""
        return self.effects.copy()

    def tipping_grid(
        self,
        deltas: Sequence[float] | None = None,
        reference_deltas: Sequence[float] | None = None,
    ) -> TippingGrid:
        """Give the effect at the primary visit, for each pair of δ in an arm and in the reference.

        By default `deltas` reach past the tipping points, and `reference_deltas` are the same.
        """
        imputing = {key: fit for key, fit in self._fitted.items() if key[1] != KENWARD_ROGER}
        if not imputing:
            raise InputError(
                "A grid needs imputations. Give ", Option("variances", ["jackknife"]), "."
            )
        return TippingGrid(self._trial, imputing, self._settings, deltas, reference_deltas)

    def completed(self, assumption: str = "mar", *, count: int = 20) -> list[pd.DataFrame]:
        """Give copies of the data, each with the missing outcomes imputed under an assumption.

        They have the shifts δ. In long data, a visit that had no row gets one. `pool` combines any
        analysis of them.
        """
        allowed = [*ASSUMPTIONS, BY_SUBJECT] if self._trial.rule else list(ASSUMPTIONS)
        (assumption,) = chosen("assumption", assumption, allowed)
        check_range("The number of imputations", count, 1, 1000)
        if assumption != "mar" and not self._has_reference:
            raise InputError(unknown_reference(self._trial.arm_names, f"{assumption} depends on"))
        return list(copies_of(self._trial, self._fitter.imputations(assumption, count)))

    def plot(self) -> "Figure":
        """Draw the adjusted means by visit, and the effects at the last visit side by side."""
        from nonignorable.analysis.effect.plots import plot_effect

        return plot_effect(self._trial, self.means, self.effects, self._settings)

    def _paragraphs(self) -> list[str]:
        return describe(
            self._trial,
            self._settings,
            self.effects,
            self.means,
            self._why_shared,
            self._all_visits,
        )


def copies_of(trial: PlannedTrial, completed: Floats) -> Iterator[pd.DataFrame]:
    """Give one for each completed set of outcomes, in the layout that the data came in."""
    completed = completed[:, np.argsort(trial.subjects)]
    return (
        _wide(trial, completed)
        if trial.source.records.visit_of is None
        else _long(trial, completed, trial.source.records.visit_of)
    )


def _wide(trial: PlannedTrial, completed: Floats) -> Iterator[pd.DataFrame]:
    frame = trial.source.columns.frame
    names = {str(name): name for name in frame.columns}
    for y in completed:
        copy = frame.copy(deep=False)
        for visit, values in zip(trial.visits, y.T, strict=True):
            copy[names[visit.label]] = values
        yield copy


def _long(trial: PlannedTrial, completed: Floats, visit_of: Integers) -> Iterator[pd.DataFrame]:
    """Yield completed copies of long data.

    A visit that had no row gets one, with whatever is constant for its subject or its visit.
    """
    records, columns = trial.source.records, trial.source.columns
    frame = columns.frame.reset_index(drop=True)
    outcome = columns.find(records.outcome).name
    seen = np.where(
        columns.is_missing(outcome, is_outcome=True), np.nan, parse_numbers(frame[outcome])[0]
    )
    place_of = np.full(visit_of.max() + 1, -1)
    place_of[[visit.number for visit in trial.visits]] = range(len(trial.visits))
    # Of several rows for one visit, the one with an outcome is that visit's.
    row_of = np.full(completed.shape[1:], -1)
    rows = np.argsort(~np.isnan(seen), kind="stable")
    rows = rows[place_of[visit_of[rows]] >= 0]
    row_of[records.subject_of[rows], place_of[visit_of[rows]]] = rows
    subjects, places = np.nonzero(row_of < 0)
    numbers = np.array([visit.number for visit in trial.visits])[places]
    row_of[subjects, places] = len(frame) + np.arange(len(subjects))

    sources, unfilled = {}, []
    for name, column in frame.items():
        sources[name] = np.full(len(subjects), -1)
        # An empty cell is a value too, as in a flag that is Y or nothing.
        cells = pd.Series(pd.factorize(column.mask(column.astype("str") == ""))[0])
        is_carried = name in (outcome, records.time)
        for owner, wanted in ((visit_of, numbers), (records.subject_of, subjects)):
            if name != outcome and cells.groupby(owner).nunique().max() == 1:
                sources[name], is_carried = np.unique(owner, return_index=True)[1][wanted], True
        unfilled += [] if is_carried else [name]
    sources[records.time] = np.unique(visit_of, return_index=True)[1][numbers]
    if unfilled:
        note = (
            f"In completed copies, these columns do not follow the imputed {outcome}, and are "
            f"empty in added rows: {listed(unfilled, 30)}. Compute again any that derive from it."
        )
        if note not in trial.notes:
            trial.notes.append(note)
            warnings.warn(note, UnstableResultWarning, stacklevel=3)
    whole = pd.DataFrame(
        {name: frame[name].reindex([*frame.index, *added]).array for name, added in sources.items()}
    )
    order = np.lexsort([np.append(visit_of, numbers), np.append(records.subject_of, subjects)])
    whole = whole.iloc[order].reset_index(drop=True)
    for y in completed:
        values = np.append(seen, np.full(len(subjects), np.nan))
        values[row_of] = y
        copy = whole.copy(deep=False)
        copy[outcome] = values[order]
        yield copy
