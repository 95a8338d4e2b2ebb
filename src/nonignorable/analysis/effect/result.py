"""The treatment effect under each assumption."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from nonignorable.analysis.effect.fitting import COLUMNS, Fitted, Settings
from nonignorable.analysis.effect.grid import TippingGrid
from nonignorable.analysis.effect.printing import describe
from nonignorable.analysis.effect.trial import Trial
from nonignorable.analysis.text import Printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class EffectResult(Printable):
    """Effects and adjusted means, by assumption, variance and visit."""

    def __init__(
        self, trial: Trial, fitted: dict[tuple[str, str], Fitted], settings: Settings
    ) -> None:
        self._trial, self._fitted, self._settings = trial, fitted, settings

    @property
    def visits(self) -> list[str]:
        """After the baseline, in the order used."""
        return self._trial.visit_names

    @property
    def notes(self) -> tuple[str, ...]:
        """What the reader should know, such as who missed a visit and returned."""
        return tuple(self._trial.notes)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """A row for each assumption, variance, visit and contrast."""
        deltas = self._settings.deltas
        rows = [
            (
                *(*key, name, self._trial.contrast(arm)),
                *fitted.at(fitted.contrast(arm), visit, deltas),
                *(deltas[arm], deltas[0], *fitted.tipping_delta(arm, visit)),
            )
            for key, fitted in self._fitted.items()
            for visit, name in enumerate(self.visits)
            for arm in range(1, len(deltas))
        ]
        shifts = ["delta", "reference_delta", "tipping_delta", "tipping_delta_mcse"]
        keys = ["assumption", "variance", "visit", "contrast"]
        frame = pd.DataFrame(rows, columns=[*keys, *COLUMNS, *shifts])
        return frame.assign(cumulative=self._settings.cumulative)

    @cached_property
    def means(self) -> pd.DataFrame:
        """A row for each assumption, variance, visit and arm: its mean at the covariates' means."""
        rows = [
            (*key, name, arm_name, *fitted.at(arm, visit, self._settings.deltas)[:4])
            for key, fitted in self._fitted.items()
            for visit, name in enumerate(self.visits)
            for arm, arm_name in enumerate(self._trial.arm_names)
        ]
        return pd.DataFrame(rows, columns=["assumption", "variance", "visit", "arm", *COLUMNS[:4]])

    def to_frame(self) -> pd.DataFrame:
        """A copy of `effects`."""
        return self.effects.copy()

    def tipping_grid(
        self,
        deltas: Sequence[float] | None = None,
        reference_deltas: Sequence[float] | None = None,
    ) -> TippingGrid:
        """The effect at the last visit, for each pair of δ in an arm and in the reference arm.

        By default `deltas` reach past the tipping points, and `reference_deltas` are the same.
        """
        return TippingGrid(self._trial, self._fitted, self._settings, deltas, reference_deltas)

    def plot(self) -> "Figure":
        """The adjusted means by visit, and the effects at the last visit side by side."""
        from nonignorable.analysis.effect.plots import plot_effect

        return plot_effect(self._trial, self.means, self.effects, self._settings)

    def _paragraphs(self) -> list[str]:
        return describe(self._trial, self._settings, self.effects)
