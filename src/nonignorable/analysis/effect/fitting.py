"""Estimates under each assumption and variance, at any δ."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nonignorable.analysis.effect.trial import Trial
from nonignorable.analysis.tipping import tipping_shift
from nonignorable.arrays import Floats
from nonignorable.errors import InputError
from nonignorable.estimators.dropout.conditional_mean import jackknife_surfaces
from nonignorable.estimators.dropout.multiple_imputation import rubin_surfaces
from nonignorable.estimators.dropout.pooled_ml import PooledData
from nonignorable.estimators.dropout.reference_based import Ancova, Surface
from nonignorable.estimators.interval import p_values, t_intervals
from nonignorable.estimators.rubin import pooled_df
from nonignorable.messages import Option
from nonignorable.progress import with_progress
from nonignorable.streams import stream

VARIANCES = ("jackknife", "rubin")
COLUMNS = ["estimate", "se", "lower", "upper", "p_value", "df"]


class Settings(NamedTuple):
    #: By arm, with the reference first.
    deltas: Floats
    cumulative: bool
    level: float
    imputations: int
    seed: int


class Fitted(NamedTuple):
    """One assumption with one variance. Targets are each arm's mean, and then each contrast."""

    #: In the outcome's units.
    surface: Surface
    settings: Settings
    complete_df: int
    #: The outcome's SD.
    scale: float

    def at(self, target: int, visit: int, deltas: Floats) -> Floats:
        """`COLUMNS`, along a last axis that replaces that of the arms' `deltas`."""
        linear, quadratic, between = self.surface
        terms = np.insert(deltas, 0, 1, axis=-1)
        estimate = terms @ linear[target, visit]
        variance = ((terms @ quadratic[target, visit]) * terms).sum(axis=-1)
        df = np.full(np.shape(estimate), np.inf)
        if between is not None:
            fmi = between[target, visit] / variance
            df = pooled_df(fmi, self.settings.imputations, self.complete_df)
        se = np.sqrt(variance)
        rest = np.stack([p_values(estimate, se, df), df], axis=-1)
        return np.concatenate([t_intervals(estimate, se, df, self.settings.level), rest], axis=-1)

    def contrast(self, arm: int) -> int:
        """The target that is `arm` minus the reference."""
        return len(self.settings.deltas) - 1 + arm

    def tipping_delta(self, arm: int, visit: int) -> tuple[float, float]:
        """In that arm, with the others' δ as set; and its Monte Carlo error."""
        target, deltas = self.contrast(arm), self.settings.deltas.copy()
        slope = self.surface.linear[target, visit, 1 + arm]

        def interval_at(delta: float) -> tuple[float, float]:
            deltas[arm] = delta
            return self.at(target, visit, deltas)[2:4].tolist()

        delta = tipping_shift(interval_at, -sum(interval_at(0)) * slope, self.scale)
        if self.surface.between is None or not abs(delta) > 0:
            return delta, 0 * delta
        return delta, math.sqrt(
            self.surface.between[target, visit] / self.settings.imputations
        ) / abs(slope)


def fit_all(
    trial: Trial, assumptions: Sequence[str], variances: Sequence[str], settings: Settings
) -> dict[tuple[str, str], Fitted]:
    """By assumption and variance."""
    centre, scale = np.nanmean(trial.y, axis=0), math.sqrt(np.nanvar(trial.y, axis=0).mean())
    z = trial.covariates.values
    ancova = Ancova.of(trial.arm, z / z.std(axis=0), (trial.y - centre) / scale)
    pooled = PooledData.of(ancova.data, ancova.visits)
    if (whole := pooled.fit()) is None:
        raise _no_maximum()
    fitted, units = {}, np.append(scale, np.ones(ancova.arms))
    for variance in with_progress(variances, "variances"):
        if variance == "jackknife":
            surfaces = jackknife_surfaces(ancova, pooled, whole, assumptions, settings.cumulative)
        else:
            rng = stream(settings.seed, "effect")
            surfaces = rubin_surfaces(
                ancova, assumptions, settings.cumulative, settings.imputations, rng
            )
        for assumption, (linear, quadratic, between) in zip(assumptions, surfaces, strict=True):
            if not np.isfinite(quadratic).all():
                raise _no_maximum(
                    " once a subject is left out, which ",
                    Option("variances", ["rubin"]),
                    " does not need",
                )
            linear = linear * units
            linear[: ancova.arms, :, 0] += centre
            between = None if between is None else scale**2 * between
            surface = Surface(linear, quadratic * np.outer(units, units), between)
            df = len(z) - ancova.design.shape[1]
            fitted[assumption, variance] = Fitted(surface, settings, df, scale)
    return {(a, v): fitted[a, v] for a in assumptions for v in variances}


def _no_maximum(*when: str | Option) -> InputError:
    return InputError(
        "The covariance of the visits cannot be estimated",
        *when,
        ": too few subjects were seen at "
        "all of them, or one follows exactly from others. Leave out a visit or a covariate.",
    )
