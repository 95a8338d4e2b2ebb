"""Simulating trials from a truth, and the columns of a fit to one."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.criteria import SUMMARIES, ArmPosterior, Deviance, Loss
from nonignorable.estimators.dropout.hazard import Hazard
from nonignorable.estimators.dropout.mixture import MixtureArm
from nonignorable.estimators.dropout.patterns import has_gaps, pattern_counts
from nonignorable.estimators.dropout.regressions import Regression
from nonignorable.estimators.dropout.selection import SelectionArm, regressions_of_normal
from nonignorable.estimators.streams import stream
from nonignorable.store.recipe import Columns, Recipe
from nonignorable.studies.factors import columns_of, stream_name
from nonignorable.studies.ppl.design import PAPER_TRUTHS
from nonignorable.studies.ppl.truths import MOST_VISITS, Truth, levels_of
from nonignorable.studies.user_code import Key, UserFunction, check_randomness

#: Under the paper's truths, a data set with fewer subjects in some pattern is drawn again.
SMALLEST_PATTERN = 4
_MOST_REDRAWS = 10_000
#: A sampler yields trials from one random stream, for as long as they are discarded.
Sampler = Callable[[Key], Iterator[list[Floats]]]
DIC = ("deviance", "p_d_plug_in", "p_d_variance", "dic_plug_in", "dic_variance")
CRITERIA = (
    *DIC,
    *(f"{part}_{name.lower()}" for name in SUMMARIES for part in ("gof", "complexity", "loss")),
)
#: MM2's regression for a visit, shared by both arms, tends to fit just one of them. The last two
#: columns are the share of draws in which that is arm 1, at the second and third visits.
COLUMNS = (*CRITERIA, "ess", "r_hat", "y2_follows_arm_1", "y3_follows_arm_1")
CRITERIA_SCHEMA = {**dict.fromkeys(COLUMNS, float), "status": str}
SCHEMA = {"replicate": int, "redraws": int, **CRITERIA_SCHEMA}


class SimulatedTrial(NamedTuple):
    """The simulated trial that every model of one replicate is fitted to."""

    number: int
    arms: list[Floats]
    #: How many data sets were discarded before it.
    redraws: int
    #: The start of the key of each of its random streams.
    key: Key

    def stream(self, purpose: str) -> np.random.Generator:
        return stream(*self.key, purpose)


def draw_trials(
    name: str, truth: Truth, n: int, seed: int, replicates: range
) -> Iterator[SimulatedTrial]:
    """Simulate a truth as it is written. Only the paper's discard trials with a rare pattern."""
    if isinstance(truth, dict):
        check_randomness(f"The truth {name}", lambda: _first_of(_sampler_of(name, truth, n)))
    draw = _sampler_of(name, truth, n)
    smallest = SMALLEST_PATTERN if name in PAPER_TRUTHS else 0
    for number in replicates:
        key = (seed, "ppl", stream_name(name, levels_of(truth)), n, number)
        for redraws, outcomes in enumerate(draw((*key, "data"))):
            if min(pattern_counts(y).min() for y in outcomes) >= smallest:
                break
            if redraws == _MOST_REDRAWS:
                raise InputError(
                    f"Under the truth {name} with n = {n}, {redraws:,} trials in a row had an arm "
                    f"in which under {SMALLEST_PATTERN} subjects were last seen at some visit. "
                    "Raise n, or make every pattern commoner."
                )
        yield SimulatedTrial(number, outcomes, redraws, key)


def trials_of(recipe: Recipe, replicates: range) -> Iterator[SimulatedTrial]:
    name = str(recipe.cell["truth"])
    n = int(str(recipe.cell["n"]))
    return draw_trials(name, recipe.settings["arms"], n, recipe.seed, replicates)


def with_levels(columns: Columns, recipe: Recipe) -> Columns:
    """Add a column for each factor that the cell's truth varies."""
    levels = columns_of(levels_of(recipe.settings["arms"]))
    return {
        **columns,
        **{key: [level] * len(columns["replicate"]) for key, level in levels.items()},
    }


def _sampler_of(name: str, truth: Truth, n: int) -> Sampler:
    function = UserFunction(truth, "n rng", "data") if isinstance(truth, dict) else None
    models = [] if isinstance(truth, dict) else [true_arm(arm, n) for arm in truth]

    def trials(key: Key) -> Iterator[list[Floats]]:
        rng = stream(*key)
        if function:
            yield checked_arms(f"The truth {name} must return", function(key, n, rng))
        while models:
            yield [model.simulate(rng) for model in models]

    return trials


def _first_of(sampler: Sampler) -> Callable[[Key], list[Floats]]:
    return lambda key: next(sampler(key))


def checked_arms(demand: str, given: Any) -> list[Floats]:
    """Refuse anything but two arms with monotone dropout. `demand` begins the message."""

    def fault(cause: str) -> InputError:
        return InputError(f"{demand} two arrays of subjects by visits, {cause}.")

    if not isinstance(given, tuple | list | np.ndarray) or len(given) != 2:
        raise fault("one for each arm")
    try:
        arms = [np.array(arm, dtype=float, order="C") for arm in given]
    except (TypeError, ValueError):
        raise fault("that hold numbers") from None
    first, second = (arm.shape for arm in arms)
    if not (len(first) == len(second) == 2 and first[0] and second[0] and first[1] == second[1]):
        raise fault(f"and their shapes are {first} and {second}")
    if not 2 <= first[1] <= MOST_VISITS:
        raise fault(f"with 2 to {MOST_VISITS} visits, and their shapes are {first} and {second}")
    if any(np.isnan(y[:, 0]).any() or has_gaps(y) or np.isinf(y).any() for y in arms):
        raise fault("which are finite up to each subject's last visit, and NaN only after it")
    return arms


def true_arm(arm: dict[str, Any], n: int) -> ArmPosterior:
    """Turn the description of a true arm into a posterior of n equal draws.

    A posterior simulates one subject per draw, so this one simulates n subjects.
    """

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


#: The criteria again with the published computation's artefact, if the cell has one; and its name.
SCHEMA |= {**{f"as_printed_{name}": float for name in CRITERIA}, "artefact": str}
#: Where chains were stuck and deviances rounded too, DIC with the rounding alone; and its name.
SCHEMA |= {**{f"rounded_{name}": float for name in DIC}, "rounding": str}


def dic_values(deviance: Deviance) -> list[float]:
    p_d = [deviance.p_d_plug_in, deviance.p_d_variance]
    return [deviance.mean, *p_d, *(deviance.mean + penalty for penalty in p_d)]


def loss_values(losses: Iterable[Loss]) -> list[float]:
    return [value for loss in losses for value in (*loss, loss.criterion())]
