"""This module fits the model under each assumption and variance, and gives its
estimates at any δ.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nonignorable.analysis.effect import checks
from nonignorable.analysis.effect.trial import PlannedTrial
from nonignorable.analysis.tipping import tipping_shift
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.convergence import Convergence
from nonignorable.estimators.effect.ancova import Ancova, Surface, Unseen, welch_df
from nonignorable.estimators.effect.fit import Likelihood
from nonignorable.estimators.effect.jackknife import jackknife_surfaces
from nonignorable.estimators.effect.kenward_roger import kenward_roger_surface
from nonignorable.estimators.effect.model import Model
from nonignorable.estimators.effect.multiple_imputation import draw_fits, rubin_surfaces
from nonignorable.estimators.interval import p_values, t_intervals
from nonignorable.estimators.rubin import pooled_df
from nonignorable.estimators.streams import stream
from nonignorable.messages import Option
from nonignorable.presentation.progress import with_progress

KENWARD_ROGER = "kenward-roger"
VARIANCES = ("jackknife", "rubin", KENWARD_ROGER)
COLUMNS = ["estimate", "se", "lower", "upper", "p_value", "df"]


class EffectSettings(NamedTuple):
    """Hold the options that all assumptions and variances share."""

    #: Each arm's δ, with the reference arm first.
    deltas: Floats
    cumulative: bool
    #: What the contrasts are tested against.
    margin: float
    level: float
    imputations: int
    seed: int


class EffectFit(NamedTuple):
    """Hold the estimates under one assumption and one variance.

    A target is one of the quantities estimated: first each arm's mean, and then each contrast.
    """

    #: The estimates and their variances, in the outcome's units.
    surface: Surface
    settings: EffectSettings
    #: The outcome's SD.
    scale: float
    #: The diagnosis of the chains behind Rubin's variance, if there were any.
    convergence: Convergence | None = None

    def at(self, target: int, visit: int, deltas: Floats) -> Floats:
        """Give `COLUMNS`, along a last axis that replaces that of the arms' `deltas`."""
        linear, quadratic, dfs, between, within = self.surface
        terms = np.insert(deltas, 0, 1, axis=-1)
        estimate = terms @ linear[target, visit]
        variance = ((terms @ quadratic[target, visit]) * terms).sum(axis=-1)
        if between is None or within is None:
            df = np.full(np.shape(estimate), dfs[target, visit])
        else:
            parts = np.einsum("...i,aij,...j->...a", terms, within[:, target, visit], terms)
            fmi = between[target, visit] / variance
            df = pooled_df(fmi, self.settings.imputations, welch_df(parts, dfs))
        se = np.sqrt(variance)
        rest = np.stack([p_values(estimate - self.settings.margin, se, df), df], axis=-1)
        return np.concatenate([t_intervals(estimate, se, df, self.settings.level), rest], axis=-1)

    def contrast(self, arm: int) -> int:
        """Give the target that is `arm` minus the reference."""
        return len(self.settings.deltas) - 1 + arm

    def tipping_delta(self, arm: int, visit: int) -> tuple[float, float]:
        """Find that arm's tipping point, with the others' δ as set, and its Monte Carlo error."""
        target = self.contrast(arm)
        deltas = self.settings.deltas.copy()
        slope = self.surface.linear[target, visit, 1 + arm]

        def interval_at(delta: float) -> tuple[float, float]:
            deltas[arm] = delta
            return (self.at(target, visit, deltas)[2:4] - self.settings.margin).tolist()

        delta = tipping_shift(interval_at, -sum(interval_at(0)) * slope, self.scale)
        if math.isnan(delta):
            return math.nan, math.nan
        if self.surface.between is None or delta == 0:
            return delta, 0.0
        error = math.sqrt(self.surface.between[target, visit] / self.settings.imputations)
        return delta, error / abs(slope)


class Fitter:
    """Fit one model to a trial, once for each set of outcomes that the assumptions leave to it."""

    def __init__(self, trial: PlannedTrial, model: Model, settings: EffectSettings) -> None:
        self.trial, self.model, self.settings = trial, model, settings
        self._centre = np.nanmean(trial.y, axis=0)
        # Constant covariates need every visit on one scale.
        self._scale = math.sqrt(np.nanvar(trial.y, axis=0).mean())
        self._ancova = Ancova.of(model, (trial.y - self._centre) / self._scale)
        self._maxima: dict[bytes, tuple[Likelihood, Floats]] = {}

    def fit_all(self, cases: Sequence[tuple[str, str]]) -> dict[tuple[str, str], EffectFit]:
        """Fit each pair of an assumption and a variance."""
        batches: dict[tuple[str, bytes], list[str]] = {}
        for assumption, variance in cases:
            batches.setdefault((variance, self._key(assumption)), []).append(assumption)
        fitted = {}
        for (variance, _), assumptions in with_progress(batches.items(), "fitting"):
            surfaces, convergence = self._surfaces(variance, assumptions)
            for assumption, surface in zip(assumptions, surfaces, strict=True):
                own = EffectFit(self._in_units(surface), self.settings, self._scale, convergence)
                fitted[assumption, variance] = own
        return {case: fitted[case] for case in cases}

    def imputations(self, assumption: str, count: int) -> Floats:
        """Give `count` completed outcomes, by subject and visit, with the shifts δ."""
        trial = self.trial
        events = self.trial.events_under(assumption)
        rng = stream(self.settings.seed, "effect", "copies")
        fits, _ = draw_fits(self.model, *self._maximum(assumption), count, rng)
        unseen = Unseen.among(self._ancova, events, np.arange(len(trial.y)))
        values = unseen.values(fits, rng.standard_normal((count, len(unseen.row))))
        completed = np.tile(trial.y, (count, 1, 1))
        completed[:, unseen.row, unseen.visit] = self._centre[unseen.visit] + self._scale * values
        return (
            completed
            + events.shifts(self.model, trial.y, self.settings.cumulative) @ self.settings.deltas
        )

    def _key(self, assumption: str) -> bytes:
        return np.isnan(self.trial.events_under(assumption).for_the_fit(self.trial.y)).tobytes()

    def _maximum(self, assumption: str) -> tuple[Likelihood, Floats]:
        if (key := self._key(assumption)) not in self._maxima:
            y = self.trial.events_under(assumption).for_the_fit(self._ancova.y)
            if np.isnan(y).sum() > np.isnan(self.trial.y).sum():
                checks.check_fit(self.trial, self.model, y)
            likelihood = Likelihood.of(self.model, y)
            if (maximum := likelihood.maximum()) is None:
                raise _no_maximum("The fit does not converge")
            self._maxima[key] = likelihood, maximum
        return self._maxima[key]

    def _surfaces(
        self, variance: str, assumptions: list[str]
    ) -> tuple[list[Surface], Convergence | None]:
        likelihood, maximum = self._maximum(assumptions[0])
        settings = self.settings
        events = [self.trial.events_under(assumption) for assumption in assumptions]
        if likelihood.terms.ridge and variance != KENWARD_ROGER and _PRIOR not in self.trial.notes:
            self.trial.notes.append(_PRIOR)
        if variance == "rubin":
            rng = stream(settings.seed, "effect")
            fits, convergence = draw_fits(
                self.model, likelihood, maximum, settings.imputations, rng
            )
            return rubin_surfaces(self._ancova, fits, events, settings.cumulative, rng), convergence
        if variance == KENWARD_ROGER:
            surface = kenward_roger_surface(self.model, self._ancova.y, likelihood.widened(maximum))
            if surface is None:
                raise _no_maximum("The REML fit does not converge")
            return [surface], None
        surfaces = jackknife_surfaces(
            self._ancova, likelihood, maximum, events, settings.cumulative
        )
        if not all(np.isfinite(surface.quadratic).all() for surface in surfaces):
            raise _no_maximum(
                "The fit does not converge once a subject is left out, which ",
                Option("variances", ["rubin"]),
                " does not need",
            )
        return surfaces, None

    def _in_units(self, surface: Surface) -> Surface:
        units = np.append(self._scale, np.ones(self.model.arms))
        linear = surface.linear * units
        linear[: self.model.arms, :, 0] += self._centre
        between = None if surface.between is None else self._scale**2 * surface.between
        squares = np.outer(units, units)
        within = None if surface.within is None else squares * surface.within
        return Surface(linear, squares * surface.quadratic, surface.df, between, within)


_PRIOR = (
    "Few subjects were seen at every visit, so the imputation model's covariance has a weak prior, "
    "worth one subject."
)


def _no_maximum(*what: str | Option) -> InputError:
    return InputError(
        *what,
        ": too few subjects were seen at all the visits to estimate their covariance, or one visit "
        "follows exactly from others. Leave out a visit or a covariate.",
    )
