"""The result of a sensitivity analysis of a mean."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nonignorable.analysis import text
from nonignorable.analysis.mean.assess import MeanRow
from nonignorable.analysis.mean.model import ProxyModel
from nonignorable.analysis.mean.sample import Sample, obstacle
from nonignorable.analysis.options import check_range, chosen
from nonignorable.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class MeanResult:
    #: One for each method and assumption.
    rows: tuple[MeanRow, ...]
    #: What the reader should know, such as that the proxy is weak.
    notes: tuple[str, ...]
    #: By method, the least φ at which the interval includes `threshold`; NaN if it never does.
    tipping_phi: dict[str, float]
    threshold: float | None
    confidence_level: float
    _sample: Sample
    _model: ProxyModel | None
    _data: pd.DataFrame | None

    @property
    def respondents(self) -> int:
        return len(self._sample.outcome) - self.nonrespondents

    @property
    def nonrespondents(self) -> int:
        return int(self._sample.missing.sum())

    @property
    def proxy_correlation(self) -> float:
        """With the outcome, among respondents."""
        return math.nan if self._model is None else float(self._model.proxy.correlation)

    def to_frame(self) -> pd.DataFrame:
        """The rows, each with the counts, the proxy's correlation, and what was analysed."""
        frame = pd.DataFrame(self.rows).rename(columns={"lam": "lambda"})
        if self.threshold is not None:
            frame["tipping_phi"] = frame["method"].map(self.tipping_phi)
        return frame.assign(
            respondents=self.respondents,
            nonrespondents=self.nonrespondents,
            proxy_correlation=self.proxy_correlation,
            outcome=self._sample.outcome_name,
            covariates=" + ".join(self._sample.terms),
        )

    def completed(
        self, method: str = "bayes", *, phi: float, count: int = 20
    ) -> list[pd.DataFrame]:
        """Copies of the data, each with the missing outcomes imputed under `phi`.

        `method` is "bayes" or "spline". A transformed outcome gets a column of its own.
        """
        (method,) = chosen("method of imputation", method, ("bayes", "spline"))
        check_range("φ", phi, 0, 1)
        check_range("The number of imputations", count, 1, 1000)
        if self._model is None or self._model.in_population:
            raise InputError("No outcome is missing, so there is nothing to impute.")
        sample = self._sample
        if fault := obstacle(method, sample, [phi]):
            raise InputError(f"The method {fault}")
        data = self._data
        if data is None:
            data = pd.DataFrame(sample.covariates, columns=sample.covariate_names)
        name = next((c for c in data.columns if str(c) == sample.outcome_name), sample.outcome_name)
        copies = []
        for outcomes in self._model.completed_outcomes(method, phi, count):
            copies.append(data.copy(deep=False))
            copies[-1][name] = np.where(sample.missing, outcomes, sample.outcome)
        return copies

    def plot(self) -> "Figure":
        """The estimates against φ, and the outcome against the proxy."""
        from nonignorable.analysis.mean.plots import plot_mean

        return plot_mean(self.rows, self._model, self._sample.outcome_name, self.threshold)

    def __repr__(self) -> str:
        counts = f"{self.respondents:,} respondents"
        if self._model is None or not self._model.in_population:
            counts += f", {self.nonrespondents:,} missing"
        if self._model is not None:
            counts += f"; proxy correlation {self.proxy_correlation:.3f}"
        title = f"Mean of {self._sample.outcome_name}, {100 * self.confidence_level:g}% intervals"
        covariates = text.wrapped(", ".join(self._sample.terms), "Covariates: ")
        parts = [f"{title}: {counts}\n{covariates}", self._table(), self._tipping_points()]
        parts.append("\n".join(text.wrapped(note, "Note: ") for note in self.notes))
        return "\n\n".join(part for part in parts if part)

    def _table(self) -> str:
        rounded = text.formatter_for(row.se for row in self.rows)
        header = ["method", "lambda", "phi", "estimate", "se", "lower", "upper", "smub", "fmi"]
        rows = [
            [
                row.method,
                *map(text.general, (row.lam, row.phi)),
                *map(rounded, (row.estimate, row.se, row.lower, row.upper)),
                *(text.fixed(value, 2) for value in (row.smub, row.fmi, row.inadmissible)),
                ", ".join(mark for mark in ("unstable", "misfit") if getattr(row, mark)),
            ]
            for row in self.rows
        ]
        return text.aligned([*header, "inadmissible", ""], rows)

    def _tipping_points(self) -> str:
        found = [
            f"{method} " + ("never" if math.isnan(phi) else f"{phi:.2f}")
            for method, phi in self.tipping_phi.items()
        ]
        start = f"The least φ at which the interval includes {self.threshold or 0:.12g}: "
        return start + ", ".join(found) if found else ""
