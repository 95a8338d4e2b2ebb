"""Simple samples with skewed, heaped or unevenly spread outcomes, gaps, or unlike subgroups."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

from nonignorable import pool, sensitivity_of_mean


def _lognormal(z, e, u, sd=0.8):
    return 40 * np.exp(sd * u)


def _normal(z, e, u):
    return 0.7 * z + 0.71 * e


#: By name: the outcome, from z, ε and u = 0.6 z + 0.8 ε; the log odds that it is missing; and φ.
GENERATORS = {
    "lognormal": (_lognormal, lambda z, u, y: -1 + 0.8 * z, 0),
    "heavy": (lambda z, e, u: 40 * np.exp(u), lambda z, u, y: -0.5 + z, 0),
    "uneven": (lambda z, e, u: z + np.exp(z / 2) * e, lambda z, u, y: -0.5 + z, 0),
    "lognormal, on y": (_lognormal, lambda z, u, y: -1 + 0.8 * u, 1),
    "uneven, on y": (lambda z, e, u: z + np.exp(z / 2) * e, lambda z, u, y: -1 + 0.5 * y, 1),
    "zeros": (lambda z, e, u: np.exp(u) * (u > 0), lambda z, u, y: -1.3 + 0.4 * y.clip(max=8), 1),
    "zeros, at random": (lambda z, e, u: np.exp(u) * (u > 0), lambda z, u, y: -1 + 0.8 * z, 0),
    "top-coded": (lambda z, e, u: np.exp(1 + 0.7 * u).clip(max=5), lambda z, u, y: -0.4 * y, 1),
    "rating": (lambda z, e, u: np.round(3.7 + 1.2 * u).clip(1, 5), lambda z, u, y: 1 - y / 2, 1),
    "gaps": (_normal, lambda z, u, y: -0.85 + 0.8 * z, 0),
    "gaps, on y": (_normal, lambda z, u, y: -0.85 + 0.8 * y, 1),
}


def whole(name, rng, n):
    outcome, odds, _ = GENERATORS[name]
    z, e = rng.normal(size=(2, n))
    y = outcome(z, e, u := 0.6 * z + 0.8 * e)
    return pd.DataFrame({"z": z, "y": y}), rng.random(n) < expit(odds(z, u, y))


def sample(name, rng, n=2000):
    data, missing = whole(name, rng, n)
    if name.startswith("gaps"):
        data["z"] = data["z"].mask(rng.random(n) < np.where(missing, 0.3, 0.02))
    return data.assign(y=data["y"].mask(missing))


def subgroups(rng, n=2000):
    """Both groups' means are 0. The smaller has other slopes."""
    (z1, z2, e), small = rng.normal(size=(3, n)), rng.random(n) < 0.2
    y = np.where(small, 0.3 * z1 + 0.7 * z2, 0.7 * z1 + 0.1 * z2) + 0.7 * e
    y[rng.random(n) < expit(-0.85 + 0.8 * z2)] = np.nan
    return pd.DataFrame({"z1": z1, "z2": z2, "y": y, "group": np.where(small, "small", "large")})


def mean_median_and_slope(copy):
    """The median's error is from the order statistics round it, and the slope's is the sandwich."""
    y, z, n = copy["y"].to_numpy(), copy["z"].to_numpy() - copy["z"].mean(), len(copy)
    low, median, high = np.quantile(y, 0.5 + np.array([-1, 0, 1]) / np.sqrt(n))
    z = np.nan_to_num(z)
    slope = z @ y / (z @ z)
    errors = [y.std(ddof=1) / np.sqrt(n), (high - low) / 4]
    errors.append(np.linalg.norm(z * (y - y.mean() - slope * z)) / (z @ z))
    return [y.mean(), median, slope], errors


@cache
def truths(name):
    return mean_median_and_slope(whole(name, np.random.default_rng(0), 4_000_000)[0])[0]


def coverage(name, replicate, copies=(), n=2000, **options):
    """Say by method whether its row covers the mean, and whether it is marked.

    For each method in `copies`, say also what the pooled analyses of 20 copies cover.
    """
    rng, phi = np.random.default_rng([replicate, n]), GENERATORS[name][2]
    options |= {"phis": [phi], "mark_gaps": True, "rng": rng}
    result, found = sensitivity_of_mean(sample(name, rng, n), "y ~ z", **options), {}
    for row in result.rows:
        found[row.method] = row.lower <= truths(name)[0] <= row.upper
        found[f"{row.method} marked"] = row.misfit or row.unstable
    for method in copies:
        pooled = pool(result.completed(method, phi=phi), mean_median_and_slope, df=n - 2)
        covered = (pooled["lower"] <= truths(name)) & (truths(name) <= pooled["upper"])
        found |= {
            f"{method or 'recommended'} copies' {what}": hit
            for what, hit in zip(("mean", "median", "slope"), covered, strict=True)
            if what == "mean" or "gaps" not in name
        }
    return found


def subgroup_coverage(replicate, **options):
    """Say by method whether the small group's row, and its difference from the other, cover 0."""
    rng = np.random.default_rng(replicate)
    options |= {"phis": [0], "by": "group", "contrast": "large", "rng": rng}
    rows = sensitivity_of_mean(subgroups(rng), "y ~ z1 + z2", **options).rows
    return {f"{r.method}, {r.group}": r.lower <= 0 <= r.upper for r in rows if r.group != "large"}
