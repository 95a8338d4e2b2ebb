"""This module chooses between a covariance that the arms share and one for each arm."""

from nonignorable.analysis.effect import checks
from nonignorable.analysis.effect.trial import Trial
from nonignorable.analysis.options import chosen
from nonignorable.analysis.text import stated_p
from nonignorable.errors import InputError
from nonignorable.estimators.effect.homogeneity import p_of_shared_covariance
from nonignorable.estimators.effect.model import Model
from nonignorable.messages import Message, Option

_SIGNIFICANT = 0.01


def chosen_model(trial: Trial, covariance: str | None) -> Model:
    """Give the model asked for. Otherwise the covariance is shared unless the data reject that."""
    shared = trial.model()
    by_arm = shared._replace(by_arm=True)
    checks.check_fit(trial, shared, trial.y)
    if covariance is not None:
        (covariance,) = chosen("covariance", covariance, ("shared", "by-arm"))
    if covariance == "by-arm":
        checks.check_fit(trial, by_arm, trial.y)
        return by_arm
    # Outcomes after an event may differ between the arms for that reason alone.
    before_events = trial.events_under("j2r").for_the_fit(trial.y)
    p = p_of_shared_covariance(trial.arm, trial.baseline, before_events)
    if p >= _SIGNIFICANT:
        return shared
    finding = f"The arms' covariances differ ({stated_p(p, 4)})"
    if covariance is not None:
        trial.notes.append(f"{finding}, so a shared one can bias the effect.")
        return shared
    try:
        checks.check_fit(trial, by_arm, before_events)
    except InputError:
        trial.notes.append(
            f"{finding}, but the data are too few to fit one for each. The effect may be biased."
        )
        return shared
    trial.notes.append(
        Message(
            f"{finding}, so each has its own. ", Option("covariance", "shared"), " overrules that."
        )
    )
    return by_arm
