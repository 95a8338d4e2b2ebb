"""Informative, stratified cluster samples from a population whose means are known."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.linalg import hadamard
from scipy.special import expit, ndtr

from nonignorable import pool, sensitivity_of_mean

DESIGN = {"weights": "weight", "strata": "stratum", "cluster": "psu"}
COVARIATES = ["a", "b", "group"]
_STRATUM_MEANS = np.linspace(-0.4, 0.4, 12)
_SLOPES = np.array([0.8, 0.5, 0.6])
_CUT = 1.0
#: Given the stratum and group: that of a, of b, and of the error with its cluster's part.
_SD = np.sqrt(0.8**2 + 0.5**2 + 1)


def truth(outcome, group=None):
    means = _STRATUM_MEANS[:, None] + _SLOPES[2] * np.array([0, 1] if group is None else [group])
    return means.mean() if outcome == "y" else ndtr((means - _CUT) / _SD).mean()


def _people(rng, clusters, size):
    """A tenth of the variance of a, and of the error, lies between clusters."""
    shape = (len(_STRATUM_MEANS), clusters, size)
    stratum, psu, _ = np.indices(shape).reshape(3, -1)
    a, error = np.sqrt(0.1) * rng.normal(size=(2, *shape[:2], 1)) + np.sqrt(0.9) * rng.normal(
        size=(2, *shape)
    )
    z = np.column_stack([a.ravel(), rng.normal(size=len(psu)), rng.integers(2, size=len(psu))])
    y = _STRATUM_MEANS[stratum] + z @ _SLOPES + error.ravel()
    return stratum, psu, z, y


def _leaves(z, y, phi, scale):
    return expit(-0.9 + 0.5 * ((1 - phi) * scale * (z @ _SLOPES) + phi * y))


@cache
def _proxy_scale(phi):
    """That at which the proxy has the respondents' SD of the outcome, as φ is defined."""
    *_, z, y = _people(np.random.default_rng(0), 2000, 10)
    scale = 1.0
    for _ in range(5):
        spreads = np.diag(np.cov(y, z @ _SLOPES, aweights=1 - _leaves(z, y, phi, scale)))
        scale = np.sqrt(spreads[0] / spreads[1])
    return scale


def sample(rng, phi, clusters=3, size=150):
    """About 1,500 rows. The chance of selection falls with the outcome, and varies by stratum."""
    stratum, psu, z, y = _people(rng, clusters, size)
    chance = (0.1 + 0.7 * expit(-y)) * np.array([0.35, 0.65, 1])[stratum % 3]
    seen = np.where(rng.random(len(y)) < _leaves(z, y, phi, _proxy_scale(phi)), np.nan, 1)
    frame = pd.DataFrame(z, columns=COVARIATES).astype({"group": int})
    frame = frame.assign(y=seen * y, high=seen * (y > _CUT), stratum=stratum, psu=psu)
    return frame.assign(weight=1 / chance)[rng.random(len(y)) < chance]


def taylor_mean(data, values):
    """A weighted mean and its standard error, straight from the textbook."""
    mean = np.average(values, weights=data["weight"])
    parts = data["weight"] * (values - mean) / data["weight"].sum()
    totals = parts.groupby([data["stratum"], data["psu"]]).sum().groupby(level=0)
    return mean, np.sqrt((totals.var() * totals.size()).sum())


def replicate_weights(data):
    """The stratified jackknife's: for each cluster, its factor in the variance and its weights."""
    for (stratum, psu), _ in data.groupby(["stratum", "psu"]):
        inside = data["stratum"] == stratum
        count = data["psu"][inside].nunique()
        factor = np.where(inside, (data["psu"] != psu) * count / (count - 1), 1)
        yield (count - 1) / count, data["weight"].to_numpy() * factor


def fay_weights(data):
    """Sixteen balanced half-samples of a design with two clusters in each stratum, at ρ = 0.5."""
    signs = hadamard(16)[:, 1:][:, data["stratum"]].T * (2 * data[["psu"]].to_numpy() - 1)
    return pd.DataFrame(data[["weight"]].to_numpy() * (1 + signs / 2), data.index).add_prefix("rep")


def coverage(outcome, phi, replicate, by=None, copies=0, **options):
    """By method: whether its interval covers the truth; of the first subgroup, if `by`."""
    rng = np.random.default_rng([replicate, round(100 * phi)])
    data, formula = sample(rng, phi), f"{outcome} ~ a + b + group"
    result = sensitivity_of_mean(data, formula, phis=[phi], by=by, rng=rng, **DESIGN | options)
    target = truth(outcome, 0 if by else None)
    rows = [row for row in result.rows if row.group in (None, "0")]
    covered = {row.method: row.lower <= target <= row.upper for row in rows}
    for method in [
        method for method in ("bayes", "spline", "tilt") if copies and method in covered
    ]:
        completed = result.completed(method, phi=phi, count=copies)
        pooled = pool(completed, lambda copy: taylor_mean(copy, copy[outcome]), df=result.df)
        covered[f"{method}, pooled"] = pooled["lower"][0] <= target <= pooled["upper"][0]
    return covered


def replicated_coverage(outcome, phi, replicate, **options):
    """Say by method whether its interval covers, when the file has only replicate weights."""
    rng = np.random.default_rng([replicate, round(100 * phi)])
    data = sample(rng, phi, clusters=2, size=225)
    design = {
        "replicate_weights": fay_weights(data),
        "replicate_method": "fay",
        "fay": 0.5,
    } | options
    formula = f"{outcome} ~ a + b + group"
    rows = sensitivity_of_mean(data, formula, weights="weight", phis=[phi], rng=rng, **design).rows
    return {row.method: row.lower <= truth(outcome) <= row.upper for row in rows}
