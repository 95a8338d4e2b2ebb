"""Fitting one dropout model until its chains converge, and the effects that it gives.

The effects depend on δ, the amount that is added to the missing outcomes of dropouts.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from nonignorable.analysis.text import marks
from nonignorable.analysis.tipping import tipping_shift
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.convergence import Convergence, convergence_of
from nonignorable.estimators.dropout.criteria import (
    Deviance,
    Fit,
    Loss,
    Summary,
    deviance_of,
    dic_by_subject,
    predictive_loss,
)
from nonignorable.estimators.dropout.mixture import MixtureArm, fit_mixture
from nonignorable.estimators.dropout.mnar import fit_selection_mnar
from nonignorable.estimators.dropout.patterns import has_gaps
from nonignorable.estimators.dropout.regressions import Priors
from nonignorable.estimators.dropout.sampling import CHAINS
from nonignorable.estimators.dropout.selection import fit_selection_mar
from nonignorable.estimators.interval import Estimate, posterior_interval
from nonignorable.estimators.streams import stream

#: The Monte Carlo error that a tipping point should have, as a share of itself.
_TIPPING_PRECISION = 0.015
MODELS: dict[str, Callable[[Sequence[Floats], Priors, int, np.random.Generator], Fit]] = {
    "selection-mar": fit_selection_mar,
    "selection-mnar": fit_selection_mnar,
    "mixture": fit_mixture,
    "mixture-shared": partial(fit_mixture, shared="slopes"),
}
MIXTURES = ("mixture", "mixture-shared")
#: Its DIC reads any skewness as selection, so it is shown apart from the ranking.
UNRANKED = "selection-mnar"
#: Caps on the further draws that steady a tipping point: in all, and times the parameters.
_MOST_TIPPING_DRAWS, _MOST_TIPPING_WORK = 500_000, 10**8


class Estimand(NamedTuple):
    """The means and effects that are wanted from every model."""

    reference: int
    #: The baseline at which every arm's mean is taken; None for no adjustment.
    baseline_mean: float | None
    #: This is subtracted from every mean, so that an outcome given as a change is reported as one.
    offset: float
    #: In the mixtures, the missing outcomes of the arms in `shifted` are moved by `delta`.
    delta: float
    shifted: list[int]
    level: float


class Shifted(NamedTuple):
    """Draws of a quantity that is `at_zero + δ × per_delta`."""

    at_zero: Floats
    per_delta: Floats

    def draws(self, delta: float) -> Floats:
        return self.at_zero + delta * self.per_delta

    def interval(self, delta: float, level: float) -> Estimate:
        return posterior_interval(self.draws(delta), level)

    def minus(self, other: "Shifted") -> "Shifted":
        return Shifted(self.at_zero - other.at_zero, self.per_delta - other.per_delta)

    def tipping_delta(self, level: float, scale: float) -> float:
        if not self.per_delta.any():
            return math.nan
        # Only one direction moves the interval towards zero.
        direction = -np.median(self.at_zero) * self.per_delta.mean()
        return tipping_shift(lambda d: self.interval(d, level)[2:], direction, scale)

    def tipping_error(self, delta: float, level: float, efficiency: float) -> float:
        """Return the Monte Carlo error of a tipping point at `delta`, as that of a
        normal quantile.
        """
        if not abs(delta) > 0:
            return delta
        tail = (1 - level) / 2
        density = math.exp(-(ndtri(tail) ** 2) / 2) / math.sqrt(2 * math.pi)
        of_quantile = math.sqrt(tail * (1 - tail) / (efficiency * len(self.at_zero))) / density
        return of_quantile * self.draws(delta).std() / abs(self.per_delta.mean())


def arm_means(fit: Fit, estimand: Estimand) -> list[Shifted]:
    """Return each arm's mean at the last visit, as a function of δ.

    The shift does not carry forward, so it moves a mean by δ times the share missing at that visit.
    """
    means = []
    for index, arm in enumerate(fit.arms):
        mean = arm.final_mean(estimand.baseline_mean) - estimand.offset
        unseen = np.zeros_like(mean)
        if isinstance(arm, MixtureArm) and index in estimand.shifted:
            unseen = 1 - arm.shares[-1]
        means.append(Shifted(mean, unseen))
    return means


def contrasts(means: list[Shifted], estimand: Estimand) -> dict[int, Shifted]:
    """Return each other arm's mean minus the reference arm's, by the arm's index."""
    reference = means[estimand.reference]
    return {arm: m.minus(reference) for arm, m in enumerate(means) if arm != estimand.reference}


def draws_for_tipping(
    means: list[Shifted], estimand: Estimand, scale: float, efficiency: float
) -> float:
    """Return the number of draws that would make every tipping point stable."""
    factors = [1.0]
    for effect in contrasts(means, estimand).values():
        delta = effect.tipping_delta(estimand.level, scale)
        if abs(delta) > 0:
            error = effect.tipping_error(delta, estimand.level, efficiency)
            factors.append((error / (_TIPPING_PRECISION * delta)) ** 2)
    return len(means[0].at_zero) * max(factors)


class Sampling(NamedTuple):
    """The first number of posterior draws, their cap, and the seed."""

    draws: int
    max_draws: int
    seed: int


class FittedModel(NamedTuple):
    """One model's posterior, with its diagnostics, criteria and arm means."""

    fit: Fit
    convergence: Convergence
    deviance: Deviance
    dic_by_subject: Floats
    losses: dict[str, Loss]
    #: Each arm's mean at the last visit. A mixture may have more draws here than in `fit`.
    means: list[Shifted]

    @property
    def is_mixture(self) -> bool:
        return isinstance(self.fit.arms[0], MixtureArm)

    @property
    def efficiency(self) -> float:
        """Return the effective sample size as a share of the draws."""
        return min(self.convergence.ess / len(self.deviance.draws), 1)

    @property
    def dic(self) -> float:
        return self.deviance.mean + self.deviance.p_d_plug_in

    @property
    def flag(self) -> str:
        """Say why this model's DIC is not to be trusted, or return "" if it is."""
        return marks(
            {
                "not converged": not self.convergence.is_enough,
                "negative pD": not self.deviance.p_d_plug_in >= 0,
            }
        )


def fit_model(
    model: str,
    arms: Sequence[Floats],
    priors: Priors,
    sampling: Sampling,
    estimand: Estimand,
    own_summaries: Mapping[str, Summary],
) -> FittedModel:
    """Fit one model, and compute its criteria and arm means.

    Chains that have not converged are run again at twice the length, up to the cap.
    """
    rng = stream(sampling.seed, "dropout", model)
    draws = sampling.draws
    while True:
        fit = MODELS[model](arms, priors, draws - draws % CHAINS, rng)
        convergence = convergence_of(fit)
        if convergence.is_enough or draws >= sampling.max_draws:
            break
        draws = min(2 * draws, sampling.max_draws)
    losses = predictive_loss(fit, arms, rng)
    if own_summaries:
        checked = {
            name: partial(_checked, name, summary) for name, summary in own_summaries.items()
        }
        losses |= predictive_loss(fit, arms, rng, checked)
    criteria = (
        deviance_of(fit, arms),
        np.empty(0) if model == UNRANKED else dic_by_subject(fit, arms),
        losses,
    )
    fitted = FittedModel(fit, convergence, *criteria, arm_means(fit, estimand))
    scale = priors.units.common_scale
    size = len(fitted.deviance.draws)
    wanted = draws_for_tipping(fitted.means, estimand, scale, fitted.efficiency)
    most = min(
        _MOST_TIPPING_DRAWS, _MOST_TIPPING_WORK / (len(arms) * len(fit.arms[0].parameters()))
    )
    sizes = [size] * math.ceil(min(wanted, most) / size - 1)
    if any(map(has_gaps, arms)):
        # One long chain across the gaps costs far less than many short ones.
        sizes = [min(sum(sizes), size * int(most / 4 / size))]
    batches = [fitted.means]
    batches += [
        arm_means(MODELS[model](arms, priors, more, rng), estimand) for more in sizes if more
    ]
    return fitted._replace(means=[Shifted(*arm) for arm in np.concatenate(batches, axis=2)])


def _checked(name: str, summary: Summary, y: Floats) -> Floats:
    values = np.asarray(summary(y.copy()), dtype=float)
    if values.shape != (len(y),) or not np.isfinite(values).all():
        raise InputError(f"The summary {name} must give one finite number for every subject.")
    return values
