"""This module describes what every fitted dropout model offers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from nonignorable.estimators.arrays import Floats


class ArmPosterior(Protocol):
    """Describe the posterior draws of one arm's parameters."""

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
    """Hold a model's posterior for each arm."""

    arms: Sequence[ArmPosterior]
    #: The parameters that came from a Markov chain. All others are independent draws.
    sampled: list[Floats]
