"""The dropout models against JAGS."""

import shutil
import time

import numpy as np
from arviz_stats.base import array_stats

from nonignorable.estimators.streams import stream
from nonignorable.studies.ppl.simulate import FITTERS
from tests.reference import jags
from tests.support import SIMULATION_PRIORS, trial_arms


def least_ess(parameters, chains):
    return array_stats.ess(np.reshape(parameters, (len(parameters), chains, -1))).min()


def our_rate(model, arms, draws=2000, repeats=20):
    FITTERS[model](arms, SIMULATION_PRIORS, draws, stream(0))
    began = time.perf_counter()
    fits = [FITTERS[model](arms, SIMULATION_PRIORS, draws, stream(k)) for k in range(repeats)]
    seconds = (time.perf_counter() - began) / repeats
    return least_ess([v for arm in fits[0].arms for v in arm.parameters().values()], 4) / seconds


def jags_rate(model, arms, iterations):
    """JAGS is not charged for compiling, adapting or burning in."""
    _, overhead = jags.run(model, arms, 10, burn_in=200)
    draws, seconds = jags.run(model, arms, iterations, burn_in=200)
    values = [v for a in (1, 2) for v in jags.parameters(model, draws, arms, a).values()]
    return least_ess(values, 1) / (seconds - overhead)


def against_jags():
    """least effective draws per second of any parameter, ours against JAGS's"""
    if not shutil.which("jags"):
        yield "skipped: JAGS is not installed"
        return
    for n in (100, 2000):
        for model in ("SM0", "MM1", "MM2"):
            arms = trial_arms(model, n)
            iterations = (400_000 if model == "SM0" else 2_000_000) // n
            ours, theirs = our_rate(model, arms), jags_rate(model, arms, max(iterations, 500))
            yield f"{model}, n = {n}: {ours:,.0f} / {theirs:,.1f} = {ours / theirs:,.0f}"
