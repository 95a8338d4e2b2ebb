"""What a fitted model offers, and the criteria that judge it: DIC and posterior predictive loss."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.patterns import blocks_of, visits_seen
from nonignorable.estimators.jit import kernel

#: A summary takes subjects by visits, NaN where missing, and gives one number per subject.
Summary = Callable[[Floats], Floats]
_DRAWS_BY_SUBJECT = 500
SIMULATED_SUBJECTS = 200_000


class ArmPosterior(Protocol):
    """The posterior draws of one arm's parameters."""

    def deviance(self, y: Floats) -> Floats:
        """Return −2 log likelihood of the observed outcomes and of the dropout, for each draw."""

    def log_likelihood(self, y: Floats) -> Floats:
        """Return the log likelihood of each subject's observed record, by subject and draw."""

    def plug_in(self) -> "ArmPosterior":
        """Return one draw, at the posterior means of means, coefficients, shares and precisions."""

    def simulate(self, rng: np.random.Generator) -> Floats:
        """Simulate a new subject for each draw, with dropout."""

    def summary_moments(self) -> Floats | None:
        """Return E(T) and E(T²) of T1 to T4 in two rows, or None if they must be simulated."""

    def final_mean(self, first_visit: float | None = None) -> Floats:
        """Draw the mean at the last visit had everyone stayed, optionally given the first visit."""

    def parameters(self) -> dict[str, Floats]:
        """Return the draws of each parameter, by name."""


class Fit(NamedTuple):
    """A model's posterior for each arm."""

    arms: Sequence[ArmPosterior]
    #: The parameters that came from a Markov chain. All others are independent draws.
    sampled: list[Floats]


def t1(y: Floats) -> Floats:
    """Return the final visit, counted as 0 when missing, minus the first."""
    return np.where(np.isnan(y[:, -1]), 0, y[:, -1]) - y[:, 0]


def t2(y: Floats) -> Floats:
    """Return the change from the first visit to the final one, and 0 for dropouts."""
    return np.where(np.isnan(y[:, -1]), 0, y[:, -1] - y[:, 0])


def t3(y: Floats) -> Floats:
    """Return the change up to the last observed visit, or the first visit if it is the only one."""
    seen = visits_seen(y)
    return y[np.arange(len(y)), seen - 1] - (seen > 1) * y[:, 0]


def t4(y: Floats) -> Floats:
    """Return the square of T3."""
    return t3(y) ** 2


SUMMARIES: dict[str, Summary] = {"T1": t1, "T2": t2, "T3": t3, "T4": t4}


#: E(T) for T1 to T4, and then E(T²).
Moments = tuple[float, float, float, float, float, float, float, float]
NO_MOMENTS: Moments = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


@kernel
def with_pattern(
    totals: Moments,
    weight: float,
    completed: bool,
    first_mean: float,
    first_variance: float,
    t3_mean: float,
    t3_variance: float,
) -> Moments:
    """Add the part from one pattern, within which Y1 and T3 are normal."""
    second = t3_mean**2 + t3_variance
    return (
        totals[0] + weight * (t3_mean if completed else -first_mean),
        totals[1] + weight * (t3_mean if completed else 0.0),
        totals[2] + weight * t3_mean,
        totals[3] + weight * second,
        totals[4] + weight * (second if completed else first_mean**2 + first_variance),
        totals[5] + weight * (second if completed else 0.0),
        totals[6] + weight * second,
        totals[7] + weight * (t3_mean**4 + 6 * t3_mean**2 * t3_variance + 3 * t3_variance**2),
    )


class Deviance(NamedTuple):
    """The deviance at each posterior draw, and at the posterior means."""

    draws: Floats
    at_plug_in: float

    @property
    def mean(self) -> float:
        return float(self.draws.mean())

    @property
    def p_d_plug_in(self) -> float:
        """Return pD as the mean deviance minus the deviance at the posterior means."""
        return self.mean - self.at_plug_in

    @property
    def p_d_variance(self) -> float:
        """Return pD as half the posterior variance of the deviance."""
        return float(self.draws.var(ddof=1) / 2)


def deviance_of(fit: Fit, arms: Sequence[Floats]) -> Deviance:
    pairs = list(zip(fit.arms, arms, strict=True))
    draws = np.sum([posterior.deviance(y) for posterior, y in pairs], axis=0)
    return Deviance(draws, sum(posterior.plug_in().deviance(y).item() for posterior, y in pairs))


def pointwise_log_likelihood(fit: Fit, arms: Sequence[Floats]) -> Floats:
    """Give the log likelihood of each subject's record by draw, arm after arm."""
    pairs = zip(fit.arms, arms, strict=True)
    return np.concatenate([arm.log_likelihood(rows) for arm, y in pairs for rows in blocks_of(y)])


def dic_by_subject(fit: Fit, arms: Sequence[Floats]) -> Floats:
    """Return each subject's part of the DIC with the plug-in pD, arm after arm.

    These give only the standard error of a difference, for which a few hundred draws suffice.
    """
    parts = []
    for whole, y in zip(fit.arms, arms, strict=True):
        posterior = _thinned(whole, len(whole.final_mean()) // _DRAWS_BY_SUBJECT or 1)
        mean = np.concatenate([posterior.log_likelihood(rows).mean(1) for rows in blocks_of(y)])
        parts.append(2 * posterior.plug_in().log_likelihood(y)[:, 0] - 4 * mean)
    return np.concatenate(parts)


def _thinned(draws: Any, step: int) -> Any:
    """Keep one draw in every `step` of a posterior, whose arrays all have draws on the
    last axis.
    """
    if draws is None or isinstance(draws, np.ndarray):
        return None if draws is None else draws[..., ::step].copy()
    parts = [_thinned(part, step) for part in draws]
    return draws._make(parts) if hasattr(draws, "_make") else parts


class Loss(NamedTuple):
    """The two parts of the loss.

    Each is a mean over the subjects of an arm, summed over arms.
    """

    #: The squared distance of the observed T from its predictive mean.
    gof: float
    #: The predictive variance of T.
    complexity: float

    def criterion(self, k: float = math.inf) -> float:
        return self.complexity + (1 if math.isinf(k) else k / (k + 1)) * self.gof


def predictive_loss(
    fit: Fit,
    arms: Sequence[Floats],
    rng: np.random.Generator,
    summaries: Mapping[str, Summary] = SUMMARIES,
) -> dict[str, Loss]:
    """Compute the loss of each summary: exactly where the model allows, and else by simulation."""
    moments = []
    for posterior in fit.arms:
        exact = posterior.summary_moments() if summaries is SUMMARIES else None
        if exact is None:
            subjects = simulate_subjects(posterior, SIMULATED_SUBJECTS, rng)
            moments.append(moments_of(subjects, summaries))
        else:
            moments.append((exact[0], exact[1] - exact[0] ** 2))
    return loss_from_moments(moments, arms, summaries)


def moments_of(
    subjects: Floats, summaries: Mapping[str, Summary] = SUMMARIES
) -> tuple[Floats, Floats]:
    """Give the mean and the variance of each summary over simulated subjects."""
    values = np.array([summary(subjects) for summary in summaries.values()])
    return values.mean(axis=1), values.var(axis=1)


def loss_from_moments(
    moments: Sequence[tuple[Floats, Floats]],
    arms: Sequence[Floats],
    summaries: Mapping[str, Summary] = SUMMARIES,
) -> dict[str, Loss]:
    """Compute the losses from each arm's predictive mean and variance of each summary."""
    gof = np.zeros(len(summaries))
    complexity = np.zeros(len(summaries))
    for (mean, variance), y in zip(moments, arms, strict=True):
        observed = np.array([summary(y) for summary in summaries.values()])
        gof += ((observed - mean[:, None]) ** 2).mean(axis=1)
        complexity += variance
    parts = zip(summaries, gof.tolist(), complexity.tolist(), strict=True)
    return {name: Loss(misfit, spread) for name, misfit, spread in parts}


def simulate_subjects(posterior: ArmPosterior, at_least: int, rng: np.random.Generator) -> Floats:
    """Simulate new subjects from the posterior, the same number from every draw."""
    batches = [posterior.simulate(rng)]
    while len(batches) * len(batches[0]) < at_least:
        batches.append(posterior.simulate(rng))
    return np.concatenate(batches)
