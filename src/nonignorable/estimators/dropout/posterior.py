"""What every fitted model offers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from nonignorable.estimators.arrays import Floats


class ArmPosterior(Protocol):
    """Posterior draws of one arm's parameters."""

    def deviance(self, y: Floats) -> Floats:
        """−2 log likelihood of the outcomes seen and of the dropout, by draw."""

    def log_likelihood(self, y: Floats) -> Floats:
        """By subject and draw."""

    def plug_in(self) -> "ArmPosterior":
        """One draw, at the posterior means of means, coefficients, shares and precisions."""

    def simulate(self, rng: np.random.Generator) -> Floats:
        """A new subject for each draw, with dropout."""

    def summary_moments(self) -> Floats | None:
        """E(T) and E(T²) in two rows, for T1 to T4; None where they must be simulated."""

    def final_mean(self, first_visit: float | None = None) -> Floats:
        """The mean at the last visit, seen or not, by draw; optionally given the first."""

    def parameters(self) -> dict[str, Floats]:
        """Draws by name."""


class Fit(NamedTuple):
    arms: Sequence[ArmPosterior]
    #: The parameters that came from a Markov chain. All others are independent draws.
    sampled: list[Floats]
