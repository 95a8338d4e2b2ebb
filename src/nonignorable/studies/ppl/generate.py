"""The three true models of the simulation."""

from typing import NamedTuple

import numpy as np

from nonignorable.arrays import Floats
from nonignorable.estimators.dropout.hazard import Hazard
from nonignorable.estimators.dropout.mixture import MixtureArm
from nonignorable.estimators.dropout.patterns import pattern_counts
from nonignorable.estimators.dropout.posterior import ArmPosterior
from nonignorable.estimators.dropout.regressions import Regression
from nonignorable.estimators.dropout.selection import SelectionArm, regressions_of_normal
from nonignorable.streams import stream

#: A data set with fewer subjects than this in any pattern of either arm is drawn again.
SMALLEST_PATTERN = 4


class Selection(NamedTuple):
    mean: list[float]
    covariance: list[list[float]]
    leave_intercepts: list[float]
    leave_slope: float

    def repeated(self, n: int) -> ArmPosterior:
        visits = regressions_of_normal(np.array(self.mean), np.array(self.covariance))
        return SelectionArm(
            [_repeated(r.intercept[0], r.slopes[:, 0].tolist(), r.sd[0], n) for r in visits],
            Hazard(np.outer(self.leave_intercepts, np.ones(n)), np.full(n, self.leave_slope)),
        )


class Mixture(NamedTuple):
    shares: list[float]
    #: Mean and SD of the first visit in each pattern.
    first: list[tuple[float, float]]
    #: Intercept, slopes and SD of each later visit.
    later: list[tuple[float, list[float], float]]

    def repeated(self, n: int) -> ArmPosterior:
        return MixtureArm(
            np.outer(self.shares, np.ones(n)),
            [_repeated(mean, [], sd, n) for mean, sd in self.first],
            [_repeated(*regression, n) for regression in self.later],
        )


_SHARES = [0.15, 0.25, 0.6]
_MIXTURE_1 = Mixture(_SHARES, [(20, 2), (30, 1.5), (27, 2)], [(2, [0.9], 2), (3, [1, 1.1], 3)])
_MIXTURE_2 = Mixture(_SHARES, [(22, 2), (32, 1.5), (28, 2)], [(4, [0.2], 2), (-5, [0.9, 1.3], 3)])
TRUTHS: dict[str, list[Selection | Mixture]] = {
    "SM0": [
        Selection([11, 12, 9], [[7, 4, 3], [4, 7, 4], [3, 4, 5]], [0.9, 1.5], -0.25),
        Selection([8, 11, 10], [[7, 7, 8], [7, 13, 12], [8, 12, 13]], [0.3, 0.9], -0.25),
    ],
    "MM1": [_MIXTURE_1, _MIXTURE_2],
    "MM2": [_MIXTURE_1, _MIXTURE_1],
}


def replicate_trial(truth: str, n: int, seed: int, replicate: int) -> tuple[list[Floats], int]:
    """The two arms that every model of this replicate sees, and how many sets were discarded."""
    rng = stream(seed, "ppl", truth, n, replicate, "data")
    models = [arm.repeated(n) for arm in TRUTHS[truth]]
    redraws = 0
    while True:
        arms = [model.simulate(rng) for model in models]
        if min(pattern_counts(y).min() for y in arms) >= SMALLEST_PATTERN:
            return arms, redraws
        redraws += 1


def _repeated(intercept: float, slopes: list[float], sd: float, n: int) -> Regression:
    """A model simulates one subject per draw, so n equal draws give n subjects."""
    return Regression(
        np.full(n, float(intercept)), np.outer(slopes, np.ones(n)), np.full(n, float(sd))
    )
