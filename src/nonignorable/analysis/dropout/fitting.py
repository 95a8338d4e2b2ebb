"""This module fits one model to a trial, for as long as its chains need to converge."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from nonignorable.analysis.dropout.effects import Estimand, Shifted, arm_means, draws_for_tipping
from nonignorable.analysis.text import marks
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.convergence import Convergence, convergence_of
from nonignorable.estimators.dropout.dic import Deviance, deviance_of, dic_by_subject
from nonignorable.estimators.dropout.loss import Loss, predictive_loss
from nonignorable.estimators.dropout.metropolis import CHAINS
from nonignorable.estimators.dropout.mixture import MixtureArm, fit_mixture
from nonignorable.estimators.dropout.mnar import fit_selection_mnar
from nonignorable.estimators.dropout.patterns import has_gaps
from nonignorable.estimators.dropout.posterior import Fit
from nonignorable.estimators.dropout.priors import Priors
from nonignorable.estimators.dropout.selection import fit_selection_mar
from nonignorable.estimators.dropout.summaries import Summary
from nonignorable.estimators.streams import stream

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


class Sampling(NamedTuple):
    """Hold the first number of posterior draws, their cap, and the seed."""

    draws: int
    max_draws: int
    seed: int


class FittedModel(NamedTuple):
    """Hold one model's posterior, with its diagnostics, criteria and arm means."""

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
