"""The paper's five methods as its tables computed them, errors included, and one cell's rows.

A method gives a row for every replicate of a block: the estimate, its error and its limits.
The choices here that are wrong for real data (see docs/ppma.md) are made nowhere else.
"""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.interval import (
    Estimate,
    pooled,
    posterior_intervals,
    symmetric_intervals,
)
from nonignorable.estimators.ppma.bootstrap import UnitSums, moments_of_totals
from nonignorable.estimators.ppma.imputation import (
    completed_means,
    impute_by_regression,
    impute_by_selection,
    impute_by_spline,
    posterior_lines,
)
from nonignorable.estimators.ppma.moments import ProxyMoments
from nonignorable.estimators.ppma.normal import (
    adjusted_mean,
    adjustment_slope,
    draw_posterior,
    phi_of,
)
from nonignorable.estimators.ppma.spline import Chain, Smoother
from nonignorable.estimators.threads import on_one_thread
from nonignorable.store.recipe import Columns, Recipe
from nonignorable.studies.ppma.design import LAMBDA_FREE, Design, Effort, papers_methods
from nonignorable.studies.ppma.samples import Block, joined, rows_of, samples_of, statuses

#: A method takes a block, its random streams, λ and the effort.
Method = Callable[[Block, Integers, float, Effort], Floats]


def complete_cases(data: Block, states: Integers, lam: float, effort: Effort) -> Floats:
    respondents, mean, covariance = data.moments.respondents
    divisor = data.y.shape[1] if data.design.cc_divisor == "n" else respondents
    se = np.sqrt(covariance[:, -1, -1] * respondents / (respondents - 1) / divisor)
    return symmetric_intervals(mean[:, -1], se, effort.t_quantile)


def true_model(data: Block, states: Integers, lam: float, effort: Effort) -> Floats:
    """Impute under the model that made the data."""
    each = zip(data.x, data.y, states, strict=True)
    if data.design.true_method == "X":
        imputed = (impute_by_regression(x, y, effort.imputations, state) for x, y, state in each)
    else:
        on_x = 1.0 if data.design.true_method == "X + Y" else 0.0
        chain = Chain(burn_in=200, thin=4, kept=effort.imputations)
        imputed = (impute_by_selection(x, y, on_x, chain, state) for x, y, state in each)
    return _pooled(data, imputed, effort)


def ppma_ml(data: Block, states: Integers, lam: float, effort: Effort) -> Floats:
    """Estimate by maximum likelihood, with a bootstrap standard error."""
    slope = adjustment_slope(data.proxy_moments, phi_of(lam))
    estimate = adjusted_mean(data.proxy_moments, slope)
    centres, n = data.moments.respondents.mean, data.y.shape[1]
    weights, units = np.ones(n), np.arange(n)
    totals = [
        UnitSums.of(z, y, centre, weights, units, n).bootstrap(effort.bootstrap_samples, state)
        for z, y, centre, state in zip(data.z, data.y, centres, states, strict=True)
    ]
    resamples = moments_of_totals(np.array(totals), centres[:, None])
    resampled = resamples.of_proxy(data.proxy_slopes(resamples))
    fixed = data.design.bootstrap_slope == "fixed"
    slopes = slope[:, None] if fixed else adjustment_slope(resampled, phi_of(lam))
    se = adjusted_mean(resampled, slopes).std(axis=1, ddof=1)
    return symmetric_intervals(estimate, se, effort.t_quantile)


def ppma_bayes(data: Block, states: Integers, lam: float, effort: Effort) -> Floats:
    draws = [
        draw_posterior(ProxyMoments(*moments), phi_of(lam), effort.posterior_draws, state).mean
        for moments, state in zip(np.transpose(data.proxy_moments).tolist(), states, strict=True)
    ]
    return posterior_intervals(np.array(draws))


def s_ppma(data: Block, states: Integers, lam: float, effort: Effort) -> Floats:
    weights = (0.0, 1.0) if math.isinf(lam) else (1.0, lam)
    chain = Chain(effort.burn_in, effort.thin, effort.imputations)
    smoother = Smoother(effort.knots, effort.spline_prior)
    imputed = impute_by_spline(data.x, data.y, weights, smoother, chain, posterior_lines, states)
    return _pooled(data, imputed, effort)


def _pooled(data: Block, imputed: Iterable[Floats], effort: Effort) -> Floats:
    ones = np.ones(data.y.shape[1])
    parts = np.array([completed_means(*pair, ones) for pair in zip(data.y, imputed, strict=True)])
    estimate, se, *_ = pooled(parts[:, 0].T, parts[:, 1].T, len(ones) - 1)
    return symmetric_intervals(estimate, se, effort.t_quantile)


BY_NAME: dict[str, Method] = {
    "CC": complete_cases,
    "True": true_model,
    "S-PPMA": s_ppma,
    "PPMA-ML": ppma_ml,
    "PPMA-BAYES": ppma_bayes,
}


def simulate_cell(
    recipe: Recipe, replicates: range, shared: dict[range, list[Block]] | None = None
) -> Columns:
    """Compute a cell's rows. The cells of one design and n may keep their data sets in `shared`."""
    blocks: Iterable[Block] = samples_of(recipe, replicates)
    if shared is not None:
        blocks = shared[replicates] = shared.get(replicates) or list(blocks)
    # A shard that an earlier release stored has all of its design's methods.
    methods = recipe.settings.get("methods") or papers_methods(Design(**recipe.settings["design"]))
    lam = str(recipe.cell["lambda_a"])
    effort = Effort(**recipe.settings["effort"])
    return fit_all(blocks, methods, lam, effort)


@on_one_thread
def fit_all(blocks: Iterable[Block], methods: Sequence[str], lam: str, effort: Effort) -> Columns:
    """Fit the methods to every data set, with a row for each replicate and method."""
    parts = []
    for block in blocks:
        usable = block.has_both_groups
        data = block if usable.all() else block.only(usable)
        values = np.full((len(usable), len(methods), len(Estimate._fields)), np.nan)
        # A degenerate data set gives values that are not finite, and its status says so.
        with np.errstate(all="ignore"):
            for k, method in enumerate(methods):
                if method in block.lambda_free:
                    values[:, k] = block.lambda_free[method]
                    continue
                states = block.states(method, None if method in LAMBDA_FREE else lam)
                if method == "CC":
                    values[:, k] = BY_NAME[method](block, states, float(lam), effort)
                elif usable.any():
                    values[usable, k] = BY_NAME[method](data, states[usable], float(lam), effort)
                if method in LAMBDA_FREE:
                    block.lambda_free[method] = values[:, k]
        status = statuses(values)
        status[~usable[:, None] & (status != "ok")] = block.too_few
        parts.append(rows_of(block, methods, values, status))
    return joined(parts)
