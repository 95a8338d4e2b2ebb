"""This module emulates two flaws in how the published tables were computed.

If a number misses, and its emulation agrees, that shows where the miss comes from.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.dic import Deviance
from nonignorable.estimators.dropout.mixture import fit_mixture
from nonignorable.estimators.dropout.posterior import Fit
from nonignorable.estimators.dropout.priors import Priors

#: The bounds on log(arm 2's variance / arm 1's), by the arm that a regression follows.
_HELD = {1: (0.0, np.inf), 2: (-np.inf, 0.0)}


def rounded(deviance: Deviance, digits: int) -> Deviance:
    """Round the deviance's draws to a few significant digits, as WinBUGS prints them."""
    unit = 10.0 ** (np.floor(np.log10(np.abs(deviance.draws))) + 1 - digits)
    return deviance._replace(draws=np.round(deviance.draws / unit) * unit)


def fit_in_one_mode(
    modes: list[dict[str, Any]],
    arms: Sequence[Floats],
    priors: Priors,
    draws: int,
    rng: np.random.Generator,
) -> Fit:
    """Fit MM2 as a single-site Gibbs chain would, never leaving the mode that it first finds."""
    mode = modes[rng.choice(len(modes), p=[mode["share"] for mode in modes])]
    bounds = [_HELD[arm] for arm in mode["follows"]]
    return fit_mixture(arms, priors, draws, rng, "coefficients", bounds)
