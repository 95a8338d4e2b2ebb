"""Trials with no effect whose arms differ, whose outcome is skewed, or which are sparse."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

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
}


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
    """Say by variance whether the last visit's row rejects under MAR; or that it was refused."""
    rng = np.random.default_rng([replicate, len(name)])
    data = simulate(rng, **GENERATORS[name])
    try:
        result = analysed(data, assumptions="mar", variances=variances, rng=rng, **options)
    except InputError:
        return {"refused": True}
    rows = result.effects[result.effects["visit"] == result.visits[-1]]
    found = dict(zip(rows["variance"], rows["p_value"] < 0.05, strict=True))
    return found | {"refused": False, "by arm": result.covariance == "by-arm"}
