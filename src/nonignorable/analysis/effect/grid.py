"""Tabulating the effect at the primary visit over a grid of shifts δ in two arms."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nonignorable.analysis import text
from nonignorable.analysis.checks import check_shifts
from nonignorable.analysis.effect.fitting import COLUMNS, EffectFit, EffectSettings
from nonignorable.analysis.effect.printing import shifts_in_grid, tested_value
from nonignorable.analysis.effect.trial import PlannedTrial
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.presentation.typeset import aligned

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_VALUES = 101
_STEPS = 3


class TippingGrid(text.Printable):
    """The effect over pairs of δ, in one arm and in the reference arm.

    There is a grid for each assumption, variance and contrast. Any third arm keeps the δ that it
    was given.
    """

    def __init__(
        self,
        trial: PlannedTrial,
        fitted: dict[tuple[str, str], EffectFit],
        settings: EffectSettings,
        deltas: Sequence[float] | None,
        reference_deltas: Sequence[float] | None,
    ) -> None:
        self._trial, self._fitted, self._settings = trial, fitted, settings
        self._cases = [(key, arm) for arm in range(1, len(trial.arm_names)) for key in fitted]
        self.deltas = self._past_tipping() if deltas is None else _checked(deltas)
        self.reference_deltas = (
            self.deltas if reference_deltas is None else _checked(reference_deltas)
        )
        check_shifts([*self.deltas, *self.reference_deltas], trial.y)

    @property
    def notes(self) -> tuple[str, ...]:
        """Return the notes on the analysis and on the grid."""
        return (*self._trial.notes, *filter(None, [shifts_in_grid(self._trial, self._settings)]))

    def to_frame(self) -> pd.DataFrame:
        """Return a table with a row for each assumption, variance, contrast and pair of δ.

        Beside those keys, the columns are estimate, se, lower, upper, p_value and df.
        """
        pairs = pd.MultiIndex.from_product(
            [self.reference_deltas.tolist(), self.deltas.tolist()],
            names=["reference_delta", "delta"],
        )
        blocks = {
            (*key, self._trial.visit_names[-1], self._trial.contrast(arm)): pd.DataFrame(
                self._over(key, arm, self.deltas, self.reference_deltas).reshape(len(pairs), -1),
                pairs.swaplevel(),
                COLUMNS,
            )
            for key, arm in self._cases
        }
        frame = pd.concat(blocks, names=["assumption", "variance", "visit", "contrast"])
        return frame.reset_index().assign(
            cumulative=self._settings.cumulative, margin=self._settings.margin
        )

    def plot(self) -> "Figure":
        """Draw the contours of the estimate, and the region in which the interval excludes zero."""
        from nonignorable.analysis.effect.plots import plot_grid

        axes = [
            np.linspace(d.min(), d.max(), 121)
            if np.ptp(d)
            else np.linspace(d[0] - 1, d[0] + 1, 121)
            for d in (self.deltas, self.reference_deltas)
        ]
        panels = {(*key, arm): self._over(key, arm, *axes) for key, arm in self._cases}
        return plot_grid(self._trial, self._settings, panels, *axes)

    def _over(self, key: tuple[str, str], arm: int, treated: Floats, reference: Floats) -> Floats:
        """Return the values of `COLUMNS`, by the reference arm's δ and then by this arm's."""
        fitted = self._fitted[key]
        deltas = np.tile(self._settings.deltas, (len(reference), len(treated), 1))
        deltas[..., arm], deltas[..., 0] = treated, reference[:, None]
        return fitted.at(fitted.contrast(arm), -1, deltas)

    def _past_tipping(self) -> Floats:
        """Round numbers on both sides of 0."""
        points = [abs(self._fitted[key].tipping_delta(arm, -1)[0]) for key, arm in self._cases]
        scale = next(iter(self._fitted.values())).scale
        least = min(np.nanmax([scale / 2, *points]), 5 * scale) * 1.2 / _STEPS
        power = 10.0 ** math.floor(math.log10(least))
        step = next(k * power for k in (1, 2, 2.5, 5, 10) if k * power >= least)
        return step * np.arange(-_STEPS, _STEPS + 1)

    def _paragraphs(self) -> list[str]:
        names = self._trial.arm_names
        settings = self._settings
        margin = self._settings.margin
        parts = [
            f"Effect at {self._trial.visit_names[-1]} (p-value), by δ"
            f"{' per missed visit' if settings.cumulative else ''}; * where the "
            f"{100 * settings.level:g}% interval excludes {tested_value(settings)}"
        ]
        for key, arm in self._cases:
            values = self._over(key, arm, self.deltas, self.reference_deltas)
            rounded = text.formatter_for(10 * values[..., 1].ravel())
            rows = [
                [f"{delta:zg}"]
                + [
                    f"{rounded(estimate)} "
                    f"({text.p_value(p, 3)}){' ' if lower <= margin <= upper else '*'}"
                    for estimate, _, lower, upper, p, _ in row
                ]
                for delta, row in zip(self.reference_deltas, values, strict=True)
            ]
            table = aligned(["", *(f"{delta:zg} " for delta in self.deltas)], rows, labels=0)
            title = f"{', '.join(key)}: δ in {names[arm]} across, and in {names[0]} down"
            parts.append(f"{title}\n{table}")
        return parts


def _checked(deltas: Sequence[float]) -> Floats:
    values = np.unique(np.asarray(deltas, dtype=float))
    if not 0 < len(values) <= _MOST_VALUES or not np.isfinite(values).all():
        raise InputError(f"A grid takes 1 to {_MOST_VALUES} finite values of δ.")
    return values
