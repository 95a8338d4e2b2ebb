"""Seeded analyses of data full of ties. `python -m tests.seeded FILE` stores their results.

Comparing the files from two processors shows whether a seed means the same on both.
"""

import sys
import warnings

import numpy as np
import pandas as pd

from nonignorable import compare_dropout_models, sensitivity_of_mean, treatment_effect
from tests.support import DESIGNS, EXAMPLES, ppl_shard, ppma_shard


def ratings(n, seed):
    """A weighted survey in which every variable takes only a few values."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({f"z{k}": rng.integers(3, size=n) for k in range(6)})
    frame["y"] = (frame.sum(axis=1) + rng.normal(0, 2, n)).round()
    frame["y"] = frame["y"].mask(rng.logistic(size=n) < 0.3 * (frame["y"] - 8))
    return frame.assign(weight=rng.integers(1, 4, n), psu=rng.integers(30, size=n))


def results():
    found = {}
    formula = "y ~ z0 + z1 + z2 + z3 + z4 + z5"
    designs = {"simple": {}, "weighted": {"weights": "weight", "cluster": "psu"}}
    for n in (203, 999):
        for name, design in designs.items():
            result = sensitivity_of_mean(
                ratings(n, n), formula, imputations=20, keep_values=["-1"], **design
            )
            found[f"mean, {name}, {n}"] = result.to_frame()
            copies = result.completed("spline", phi=0.5, count=3)
            found[f"copies, {name}, {n}"] = pd.concat(copies)[["y"]]
    # A long tail leaves several of the spline's segments empty.
    rng = np.random.default_rng(1)
    z = rng.lognormal(size=700)
    skewed = pd.DataFrame({"z": z, "y": np.where(rng.random(700) < 0.3, np.nan, rng.normal(z))})
    found["mean, skewed"] = sensitivity_of_mean(skewed, "y ~ z", imputations=20).to_frame()
    trial = pd.read_csv(EXAMPLES / "trial.csv").round()
    layout = {"visits": ["week0", "week4", "week8", "week12"], "arm": "arm", "baseline": "week0"}
    found["effect"] = treatment_effect(trial, **layout, imputations=200).to_frame()
    found["dropout"] = compare_dropout_models(trial, **layout).to_frame()
    for design in ("2B", "5C"):
        found[design] = ppma_shard(DESIGNS[design], 100, "1", range(20)).to_frame()
    for model in ("SM0", "MM2"):
        found[model] = ppl_shard("MM1", 50, model, range(3)).to_frame()
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    pd.to_pickle(results(), sys.argv[1])
