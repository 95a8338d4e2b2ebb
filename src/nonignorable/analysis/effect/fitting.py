"""Fitting the mixed model under each assumption and variance, once it is known to be possible."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nonignorable.analysis.checks import check_overlap, first_dependent, refuse_binary
from nonignorable.analysis.effect.trial import PlannedTrial
from nonignorable.analysis.tipping import tipping_shift
from nonignorable.errors import InputError, Message, Option
from nonignorable.estimators.arrays import Floats, Mask
from nonignorable.estimators.dropout.convergence import Convergence
from nonignorable.estimators.dropout.patterns import gaps_in
from nonignorable.estimators.effect.fit import Likelihood
from nonignorable.estimators.effect.imputation import (
    Ancova,
    Surface,
    Unseen,
    draw_fits,
    jackknife_surfaces,
    rubin_surfaces,
    welch_df,
)
from nonignorable.estimators.effect.kenward_roger import kenward_roger_surface
from nonignorable.estimators.effect.model import Model
from nonignorable.estimators.interval import p_values, pooled_df, t_intervals
from nonignorable.estimators.streams import stream
from nonignorable.names import listed
from nonignorable.presentation.progress import with_progress

KENWARD_ROGER = "kenward-roger"
VARIANCES = ("jackknife", "rubin", KENWARD_ROGER)
COLUMNS = ["estimate", "se", "lower", "upper", "p_value", "df"]
_LEAST_IN_ARM = 3
_MOST_JACKKNIFE_WORK = 10**10
_MOST_KENWARD_ROGER_CELLS = 5 * 10**7
_MOST_TIED = 400
#: With fewer residual degrees of freedom in some arm's regression, a covariance of its own makes
#: the jackknife's interval needlessly wide.
_LEAST_DF = 8


class EffectSettings(NamedTuple):
    """The options that all assumptions and variances share."""

    #: Each arm's δ, with the reference arm first.
    deltas: Floats
    cumulative: bool
    #: What the contrasts are tested against.
    margin: float
    level: float
    imputations: int
    seed: int


class EffectFit(NamedTuple):
    """The estimates under one assumption and one variance.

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
    """One model's fits to a trial, one for each set of outcomes that the assumptions leave it."""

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
                fit = EffectFit(self._in_units(surface), self.settings, self._scale, convergence)
                fitted[assumption, variance] = fit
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
                check_fit(self.trial, self.model, y)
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


def check_fit(trial: PlannedTrial, model: Model, y: Floats) -> None:
    """Refuse a model that the outcomes `y` are too few, or too collinear, to fit."""
    seen, columns = ~np.isnan(y), len(model.own_columns)
    varying = model.design.shape[1] - model.constants
    for place, (visit, rows) in enumerate(zip(trial.visits, seen.T, strict=True)):
        leave_out = Message("leave that visit out with ", visit.omission, ".")
        if rows.sum() < varying + place + 3:
            raise InputError(
                f"Too few subjects: {rows.sum()} were seen at {visit.name}. With {model.arms} "
                f"arms, {varying - model.arms} covariate columns and {place} earlier visits, its "
                f"regression needs {varying + place + 3}. Use fewer covariates, or ",
                _or_constant(trial),
                leave_out,
            )
        counts = np.bincount(trial.arm[rows], minlength=model.arms)
        least = columns + place + 3 if model.by_arm else _LEAST_IN_ARM
        if counts.min() < least:
            sharing = Message("Give ", Option("covariance", "shared"), ", or ")
            raise InputError(
                f"Too few subjects: arm {trial.arm_names[counts.argmin()]} has {counts.min()} at "
                f"{visit.name}, and every arm needs {least} there. ",
                sharing if model.by_arm else "So ",
                leave_out,
            )
    refuse_binary(y[seen], "The outcome")
    if len(y) < model.design.shape[1] + 2 * model.arms + 1:
        raise InputError(
            f"{len(y)} subjects are too few for {model.design.shape[1]} columns of arms and "
            "covariates."
        )
    _check_rank(trial, model.design[:, 1:], np.ones(len(y), bool), "")
    for place in range(y.shape[1]):
        _check_visit(trial, model.design[:, 1:varying], y, place)
    for group in range(model.groups):
        rows = model.group == group
        where = f" in arm {trial.arm_names[group]}" if model.by_arm else ""
        check_overlap(y[rows], trial.visits, range(columns + 3, columns + 3 + y.shape[1]), where)
        for values in y[rows].T if model.by_arm else ():
            data = np.column_stack([model.design[rows][:, model.own_columns[1:]], values])
            if first_dependent(data[~np.isnan(values)]) is not None:
                raise InputError(
                    f"The baseline or a visit is constant{where}, so it has no covariance of its "
                    "own."
                )
    if len(model.tied_coefficients(y.shape[1])[0]) > _MOST_TIED:
        raise InputError(
            f"With a covariance for each arm, the limit is {_MOST_TIED} coefficients of "
            "covariates. Make some constant with ",
            Option("constant_covariates"),
            ".",
        )


def size_obstacle(variance: str, model: Model, y: Floats) -> str:
    """Say why a variance is past its limit of size; nothing if it is not."""
    (subjects, visits), columns = y.shape, model.design.shape[1]
    patterns = len(np.unique(np.isnan(y[gaps_in(y).any(axis=1)]), axis=0))
    tied = len(model.tied_coefficients(visits)[0])
    if variance == "jackknife":
        width = columns + visits
        work = width**2 * (patterns + visits * width // 6) + 2 * tied**2 * (visits + tied // 3)
        too_large = subjects * work > _MOST_JACKKNIFE_WORK
    else:
        entries = model.groups * visits * (visits + 1) // 2
        coefficients = model.groups * len(model.own_columns) * visits + tied
        too_large = (
            variance == "kenward-roger" and entries * coefficients**2 > _MOST_KENWARD_ROGER_CELLS
        )
    if not too_large:
        return ""
    return (
        f"The {variance} is past its limit of size, with {subjects:,} subjects, {columns} columns, "
        f"{visits} visits and {patterns:,} patterns of intermittent missingness."
    )


def _or_constant(trial: PlannedTrial) -> str:
    if not trial.covariates.factors:
        return ""
    return Message(
        "give categories one coefficient for all visits with ",
        Option("constant_covariates"),
        ", or ",
    )


def _check_visit(trial: PlannedTrial, data: Floats, y: Floats, place: int) -> None:
    visit = trial.visits[place]
    rows = ~np.isnan(y[:, place])
    for name, values in trial.covariates.factors.items():
        if empty := sorted(set(values.categories) - set(values[rows].unique())):
            raise InputError(
                f"The design loses rank at {visit.name}: nobody with {name} {listed(empty)} was "
                f"seen there. Merge that category with another, or move {name} to ",
                Option("constant_covariates"),
                ".",
            )
    _check_rank(trial, data, rows, f" at {visit.name}")
    for outcomes in (y[:, place : place + 1], y[:, : place + 1]):
        known = np.column_stack([data, outcomes])[~np.isnan(outcomes).any(axis=1)]
        last = known.shape[1] - 1
        if len(known) > last + 1 and first_dependent(known) == last:
            raise InputError(
                f"{visit.name} is constant, or an exact function of the covariates and earlier "
                "visits. Leave that visit out with ",
                visit.omission,
                ".",
            )


def _check_rank(trial: PlannedTrial, data: Floats, rows: Mask, where: str) -> None:
    if (dependent := first_dependent(data[rows])) is not None:
        name = trial.covariates.names[dependent - len(trial.arm_names) + 1]
        raise InputError(
            f"The design loses rank{where}: the covariate {name} is constant, or follows from the "
            "arm and the other covariates. Leave it out, or merge its categories."
        )


def reason_to_share(trial: PlannedTrial, shared: Model, variances: Iterable[str]) -> str:
    """Say why the arms cannot each have a covariance by default, or return "" if they can."""
    by_arm = shared._replace(by_arm=True)
    # Outcomes after an event are left out of the imputation model's fit.
    y = trial.events_under("j2r").for_the_fit(trial.y)
    counts = np.eye(shared.arms, dtype=int)[trial.arm].T @ ~np.isnan(y)
    needed = len(by_arm.own_columns) + np.arange(y.shape[1]) + _LEAST_DF
    arm, visit = np.unravel_index((counts - needed).argmin(), counts.shape)
    if counts[arm, visit] < needed[visit]:
        return (
            f"{trial.arm_names[arm]} has {counts[arm, visit]} subjects at "
            f"{trial.visit_names[visit]}, and one of its own needs {needed[visit]}"
        )
    try:
        check_fit(trial, by_arm, y)
    except InputError as refusal:
        return cannot_be_fitted(refusal)
    for variance in variances:
        obstacles = (size_obstacle(variance, model, trial.y) for model in (by_arm, shared))
        if next(obstacles) and not next(obstacles):
            return f"one for each arm would take the {variance} past its limit of size"
    return ""


def cannot_be_fitted(refusal: InputError) -> str:
    cause = str(refusal).partition(". ")[0].removesuffix(".")
    return f"one for each arm cannot be fitted ({cause[0].lower()}{cause[1:]})"
