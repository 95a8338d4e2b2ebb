"""Trials whose arms differ, whose outcome is skewed, or which are sparse."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr

from nonignorable import InputError, treatment_effect

#: Pairs are (placebo, drug). `rho` sets the correlations, and `hazard` and `slope` the dropout.
GENERATORS = {
    "correlations": {
        "n": (200, 200),
        "visits": 3,
        "rho": (0.85, 0.4),
        "hazard": (0.05, 0.2),
        "slope": 1.5,
    },
    "variances, small": {"n": (15, 45), "visits": 4, "hazard": 0.07, "sd": (2, 1)},
    "variances": {"n": (50, 100), "visits": 4, "hazard": 0.07, "sd": (1.5, 1)},
    "skewed": {"n": (150, 150), "visits": 3, "hazard": (0.05, 0.2), "slope": 1.5, "skewed": True},
    "sites": {"n": (60, 60), "visits": 4, "hazard": 0.08, "sites": 20},
    "gappy": {"n": (20, 20), "visits": 6, "hazard": 0.04, "slope": 0, "gaps": 0.2},
    "variances, 25 and 75": {"n": (25, 75), "visits": 4, "hazard": 0.07, "sd": (2, 1)},
    "variances, 10 and 30": {"n": (10, 30), "visits": 3, "hazard": 0.04, "sd": (2, 1)},
    "alike, 10": {"n": (10, 10), "visits": 3, "hazard": 0.05},
    "alike, 15": {"n": (15, 15), "visits": 4, "hazard": 0.07},
    "alike, 25": {"n": (25, 25), "visits": 4, "hazard": 0.07},
    "half leave": {"n": (50, 50), "visits": 5, "hazard": 0.1},
}
_TIMES = np.linspace(0, 1, 5)
_FLOORED = np.array([[20, 16, 13, 11, 10], [20, 13, 8, 4, 2]])


def _responders(z, drug, rng):
    y = z + drug * rng.normal(size=(len(z), 1)) * _TIMES
    return y, -2.2 + 2 * (y - y[:, :1])


def _floored(z, drug, rng):
    y = np.maximum(_FLOORED[drug] + 8 * z, 0)
    return y, -1.8 + (y - 10) / 8


def _halved(z, drug, rng):
    logs = 0.6 * z - drug * np.log(2) * (_TIMES > 0)
    return 20 * np.exp(logs), -2 + 1.5 * logs / 0.6


def _three_arms(z, drug, rng):
    y = z * (1 + 0.4 * drug * _TIMES) + (drug == 0) * rng.normal(size=(len(z), 1)) * _TIMES / 2
    return y, -1.2 - 0.3 * drug + 0.6 * y + 0.8 * (y - y[:, :1])


def _floored_mean(m):
    return m * ndtr(m / 8) + 8 * np.exp(-((m / 8) ** 2) / 2) / np.sqrt(2 * np.pi)


#: Trials whose arms differ in shape: how outcomes and the log odds of leaving follow from normal
#: scores; the size and number of the arms; and the last arm's true effect.
SHAPES = {
    "responders": (_responders, 100, 2, 0),
    "floored": (_floored, 150, 2, _floored_mean(2) - _floored_mean(10)),
    "halved": (_halved, 150, 2, -10 * np.exp(0.18)),
    "three arms": (_three_arms, 50, 3, 0),
}


def shaped(rng, name):
    """A wide trial with five visits, in which nobody leaves before the third."""
    outcomes, n, count, _ = SHAPES[name]
    lags, arms = np.abs(np.subtract.outer(range(5), range(5))), []
    for drug, arm in enumerate(["placebo", "drug", "more drug"][:count]):
        z = rng.multivariate_normal(np.zeros(5), 0.4 + 0.6 * 0.6**lags, n, method="cholesky")
        y, odds = outcomes(z, drug, rng)
        y[:, 2:][(rng.random((n, 3)) > expit(odds[:, 1:-1])).cumprod(axis=1) == 0] = np.nan
        arms.append(pd.DataFrame(y).add_prefix("v").assign(arm=arm))
    return pd.concat(arms, ignore_index=True)


def simulate(rng, n, visits, hazard, rho=0.6, slope=1, sd=1, skewed=False, sites=0, gaps=0):
    """A wide trial, whose visit v0 is the baseline."""
    lags, arms = np.abs(np.subtract.outer(*[range(visits + 1)] * 2)), []
    for arm, *own in zip(
        ("placebo", "drug"), *np.broadcast_arrays(n, hazard, rho, sd), strict=True
    ):
        size, own_hazard, own_rho, own_sd = own
        z = rng.multivariate_normal(
            np.zeros(visits + 1), 0.3 + 0.7 * own_rho**lags, size, method="cholesky"
        )
        stays = rng.random((size, visits)) > expit(logit(own_hazard) + slope * z[:, :-1])
        y = np.exp(0.8 * z) if skewed else z * np.append(1, np.full(visits, own_sd))
        y[:, 1:][stays.cumprod(axis=1) == 0] = np.nan
        y[:, 1:-1][rng.random((size, visits - 1)) < gaps] = np.nan
        arms.append(pd.DataFrame(y).add_prefix("v").assign(arm=arm))
    data = pd.concat(arms, ignore_index=True)
    if sites:
        data["site"] = rng.choice(sites, len(data), p=rng.dirichlet(np.full(sites, 1.5)))
    return data


def analysed(data, **options):
    options = {"constant_covariates": "C(site)" if "site" in data else None} | options
    return treatment_effect(data, visits=list(data.filter(regex=r"^v\d")), arm="arm", **options)


def rejections(name, replicate, variances=("jackknife", "rubin", "kenward-roger"), **options):
    """Say by variance whether the last visit's row rejects the truth under MAR."""
    rng = np.random.default_rng([replicate, len(name)])
    data = shaped(rng, name) if name in SHAPES else simulate(rng, **GENERATORS[name])
    options["margin"] = SHAPES[name][-1] if name in SHAPES else 0
    try:
        result = analysed(data, assumptions="mar", variances=variances, rng=rng, **options)
    except InputError:
        return {"refused": True}
    rows = result.effects[result.effects["visit"] == result.visits[-1]]
    found = dict(zip(rows["variance"], rows["p_value"] < 0.05, strict=True))
    return found | {
        "marked": rows["misfit"].any(),
        "refused": False,
        "by arm": result.covariance == "by-arm",
    }
