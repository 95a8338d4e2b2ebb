"""This module imputes from the posterior, and gives the parts of Rubin's variance."""

import math

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.dropout.convergence import Convergence, worst_of
from nonignorable.estimators.dropout.metropolis import CHAINS
from nonignorable.estimators.effect.ancova import Ancova, Surface, Unseen
from nonignorable.estimators.effect.fit import Likelihood
from nonignorable.estimators.effect.model import Model, means_and_roots
from nonignorable.estimators.effect.reference_based import Events

#: Imputations are made this many values at a time, which keeps memory flat.
_VALUES_AT_ONCE = 2_000_000
#: A chain keeps at least this many draws, so that it can be judged.
_LEAST_DRAWS = 2000
_BURN_IN, _MOST_THINNING = 50, 64
#: Past this many subjects with gaps, the gaps get new values only every few steps.
_RETURNING_PER_STEP, _LONGEST_BLOCK = 300, 8


def draw_fits(
    model: Model, likelihood: Likelihood, maximum: Floats, count: int, rng: np.random.Generator
) -> tuple[Floats, Convergence | None]:
    """Draw whiteners from the posterior, thinning the chains more until they have converged.

    Independent draws need no diagnosis.
    """
    if likelihood.is_direct:
        return likelihood.chain(maximum, (0, count, 1, 1), rng), None
    length = math.ceil(max(count, _LEAST_DRAWS) / CHAINS)
    thin = 1
    returning = np.count_nonzero(likelihood.pattern_keys[:, 2] >= 0)
    refresh = min(math.ceil((1 + returning) / _RETURNING_PER_STEP), _LONGEST_BLOCK)
    while True:
        steps = (_BURN_IN * thin, length, thin, refresh)
        fits = np.concatenate([likelihood.chain(maximum, steps, rng) for _ in range(CHAINS)])
        means, roots = means_and_roots(fits)
        # The arms' means, and the residual SDs, at every visit.
        watched = [means[..., : 1 if model.by_arm else model.arms], np.diagonal(roots, 0, 2, 3)]
        convergence = worst_of([row for part in watched for row in part.reshape(len(fits), -1).T])
        if convergence.is_enough or thin >= _MOST_THINNING:
            return fits[np.linspace(0, len(fits) - 1, count).astype(int)], convergence
        thin *= 2


def rubin_surfaces(
    ancova: Ancova,
    fits: Floats,
    assumptions: list[Events],
    cumulative: bool,
    rng: np.random.Generator,
) -> list[Surface]:
    """Give one for each of the assumptions, from one imputation under each of the `fits`.

    Each arm has its own residual variance in the ANCOVA, as in Welch's test.
    """
    model, y = ancova.model, ancova.y
    in_arm = np.eye(model.arms)[model.arm]
    known = np.nan_to_num(y)
    alike, varying = ancova.split(assumptions)
    common = _Sums(ancova, assumptions[0], alike)
    parts = [_Sums(ancova, events, varying) for events in assumptions]
    # By arm: the design's cross-products, and its products with the outcomes that were seen.
    designs = [model.design[model.arm == arm] for arm in range(model.arms)]
    grams = np.array([design.T @ design for design in designs])
    seen = np.stack([known[model.arm == arm].T @ own for arm, own in enumerate(designs)], axis=1)
    inverse = ancova.influence.T @ ancova.influence

    estimates: list[list[Floats]] = [[] for _ in assumptions]
    rss = np.tile((known**2).T @ in_arm, (len(parts), 1, 1))
    size = np.isnan(y).sum() + fits[0].size * (y.shape[1] + 1) * model.arms
    for batch in np.array_split(fits, min(len(fits), 1 + len(fits) * size // _VALUES_AT_ONCE)):
        base = seen + common.add(batch, rng.standard_normal((len(batch), len(common.unseen.row))))
        noise = rng.standard_normal((len(batch), len(parts[0].unseen.row)))
        for k, part in enumerate(parts):
            products = base + part.add(batch, noise)
            coefficients = products.sum(axis=2) @ inverse
            estimates[k].append(coefficients @ model.targets.T)
            fitted = np.tensordot(coefficients, grams, (2, 1))
            rss[k] += (coefficients[:, :, None] * (fitted - 2 * products)).sum(axis=(0, 3)) / len(
                fits
            )

    per_delta, shifted = ancova.fitted(assumptions[0].shifts(model, y, cumulative))
    dfs = (1 - ancova.leverages) @ in_arm
    per_rss = ((ancova.influence @ model.targets.T) ** 2).T @ in_arm / dfs
    surfaces = []
    for batches, own_rss, part in zip(estimates, rss, parts, strict=True):
        drawn = np.concatenate(batches)
        totals = (common.totals + part.totals) / len(fits)
        # By arm and visit, the residual sum of squares is a quadratic form in the shifts.
        terms = np.dstack([ancova.fitted(known + totals[0])[1], shifted]).transpose(1, 0, 2)
        squares = np.array([terms[:, rows].mT @ terms[:, rows] for rows in in_arm.T > 0])
        squares[:, :, 0, 0] = own_rss.T + in_arm.T @ totals[1]
        within = per_rss.T[:, :, None, None, None] * squares[:, None]
        quadratic = within.sum(axis=0)
        between = (1 + 1 / len(fits)) * drawn.var(axis=0, ddof=1).T
        quadratic[..., 0, 0] += between
        linear = np.dstack([drawn.mean(axis=0).T, per_delta])
        surfaces.append(Surface(linear, quadratic, dfs, between, within))
    return surfaces


class _Sums:
    """Accumulate what the ANCOVA needs of some subjects' imputed values."""

    def __init__(self, ancova: Ancova, events: Events, subjects: Integers) -> None:
        model = ancova.model
        self.unseen = Unseen.among(ancova, events, subjects)
        #: The sums over imputations of the values and of their squares, by subject and visit.
        self.totals = np.zeros((2, *ancova.y.shape))
        self._places = (subjects[self.unseen.row], self.unseen.visit)
        self._arms = model.arms
        by_arm = np.eye(model.arms)[model.arm[subjects], :, None] * model.design[subjects, None]
        self._weights = by_arm.reshape(len(subjects), model.arms * model.design.shape[1])

    def add(self, fits: Floats, noise: Floats) -> Floats:
        """Impute, and give the values' products with the design by fit, visit, arm and column."""
        values = self.unseen.values(fits, noise)
        visits = fits.shape[2]
        self.totals[0][self._places] += values.sum(axis=0)
        self.totals[1][self._places] += np.einsum("ij,ij->j", values, values)
        return self.unseen.sums(values, self._weights, visits).reshape(
            len(fits), visits, self._arms, -1
        )
