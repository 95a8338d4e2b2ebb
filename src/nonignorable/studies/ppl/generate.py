"""Simulating a trial from a true model, as config/ppl-truths.yaml describes it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.errors import InputError
from nonignorable.estimators.dropout.hazard import Hazard
from nonignorable.estimators.dropout.mixture import MixtureArm
from nonignorable.estimators.dropout.patterns import pattern_counts
from nonignorable.estimators.dropout.posterior import ArmPosterior
from nonignorable.estimators.dropout.regressions import Regression
from nonignorable.estimators.dropout.selection import SelectionArm, regressions_of_normal
from nonignorable.streams import stream

#: A data set with fewer subjects than this in any pattern of either arm is drawn again.
SMALLEST_PATTERN = 4
_MOST_REDRAWS = 10_000


class Trial(NamedTuple):
    """The data set that every model of a replicate sees."""

    number: int
    arms: list[Floats]
    #: How many data sets were discarded before it.
    redraws: int
    #: Begins the key of each of its random streams.
    key: tuple[Any, ...]

    def stream(self, purpose: str) -> np.random.Generator:
        return stream(*self.key, purpose)


def draw_trials(
    truth: str, arms: list[dict[str, Any]], n: int, seed: int, replicates: range
) -> Iterator[Trial]:
    models = [true_arm(arm, n) for arm in arms]
    for number in replicates:
        key = (seed, "ppl", truth, n, number)
        rng, redraws = stream(*key, "data"), 0
        while True:
            outcomes = [model.simulate(rng) for model in models]
            if min(pattern_counts(y).min() for y in outcomes) >= SMALLEST_PATTERN:
                break
            redraws += 1
            if redraws == _MOST_REDRAWS:
                raise InputError(
                    f"Under the truth {truth} with n = {n}, {redraws:,} trials in a row had an arm "
                    f"in which under {SMALLEST_PATTERN} subjects were last seen at some visit. "
                    "Raise n, or make every pattern commoner."
                )
        yield Trial(number, outcomes, redraws, key)


def true_arm(arm: dict[str, Any], n: int) -> ArmPosterior:
    """A model simulates one subject per draw, so n equal draws give n subjects."""

    def repeated(intercept: float, sd: float, slopes: Any = ()) -> Regression:
        return Regression(
            np.full(n, float(intercept)), np.outer(slopes, np.ones(n)), np.full(n, float(sd))
        )

    if "shares" in arm:
        return MixtureArm(
            np.outer(arm["shares"], np.ones(n)),
            [repeated(pattern["mean"], pattern["sd"]) for pattern in arm["first"]],
            [repeated(**regression) for regression in arm["later"]],
        )
    visits = regressions_of_normal(np.array(arm["mean"]), np.array(arm["covariance"]))
    return SelectionArm(
        [repeated(r.intercept[0], r.sd[0], r.slopes[:, 0]) for r in visits],
        Hazard(np.outer(arm["leave_intercepts"], np.ones(n)), np.full(n, arm["leave_slope"])),
    )
