"""The ANCOVA of imputed visits, with a jackknife (Wolbers and others 2022) or Rubin's rules."""

import math
from typing import NamedTuple, Self

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.dropout.convergence import Convergence, worst_of
from nonignorable.estimators.dropout.sampling import CHAINS
from nonignorable.estimators.effect.fit import Likelihood
from nonignorable.estimators.effect.model import (
    Events,
    ImputationGroups,
    Model,
    imputed,
    means_and_roots,
)

_SUBJECTS_AT_ONCE = 64
#: Imputations are made this many values at a time, which keeps memory flat.
_VALUES_AT_ONCE = 2_000_000
#: A chain keeps at least this many draws, so that it can be judged.
_LEAST_DRAWS = 2000
_BURN_IN, _MOST_THINNING = 50, 64
#: Past this many subjects with gaps, the gaps get new values only every few steps.
_RETURNING_PER_STEP, _LONGEST_BLOCK = 300, 8


class Surface(NamedTuple):
    """Estimates and their variances as functions of the shifts δ, by target and visit.

    An estimate is linear in d = (1, each arm's δ). A target is an arm's mean or a contrast.
    """

    linear: Floats
    #: Its variance is d′ quadratic d.
    quadratic: Floats
    #: The degrees of freedom; for Rubin's rules, each arm's if nothing were missing.
    df: Floats
    #: For Rubin's rules: the part of the variance that lies between imputations, and by arm on a
    #: first axis, the rest of `quadratic`.
    between: Floats | None = None
    within: Floats | None = None


class Ancova(NamedTuple):
    """The ANCOVA's design, which is the same for every visit and imputation."""

    model: Model
    #: The outcomes by subject and visit, NaN where missing.
    y: Floats
    #: How much each subject's outcome moves each coefficient.
    influence: Floats

    @classmethod
    def of(cls, model: Model, y: Floats) -> Self:
        return cls(model, y, model.design @ np.linalg.inv(model.design.T @ model.design))

    @property
    def leverages(self) -> Floats:
        return (self.influence * self.model.design).sum(axis=1)

    def fitted(self, values: Floats) -> tuple[Floats, Floats]:
        """Regress values whose first axis is the subject, and give the targets and residuals."""
        coefficients = np.tensordot(self.influence.T, values, 1)
        residuals = values - np.tensordot(self.model.design, coefficients, 1)
        return np.tensordot(self.model.targets, coefficients, 1), residuals

    def split(self, assumptions: list[Events]) -> tuple[Integers, Integers]:
        """Find the incomplete subjects whom every assumption imputes alike, and the rest."""
        varies = np.zeros(len(self.y), bool)
        for events in assumptions:
            varies |= events.departs_from_mar(self.model, self.y.shape[1])
        incomplete = np.isnan(self.y).any(axis=1)
        return np.flatnonzero(incomplete & ~varies), np.flatnonzero(incomplete & varies)


class Unseen(NamedTuple):
    """Some subjects' rows that have missing outcomes, and how those are imputed."""

    rows: Floats
    cells: ImputationGroups
    #: The row and the visit of each missing outcome.
    row: Integers
    visit: Integers

    @classmethod
    def of(cls, rows: Floats, cells: ImputationGroups, visits: int) -> Self:
        return cls(np.ascontiguousarray(rows), cells, *np.nonzero(np.isnan(rows[:, -visits:])))

    @classmethod
    def among(cls, ancova: Ancova, events: Events, subjects: Integers) -> Self:
        visits = ancova.y.shape[1]
        rows = np.column_stack([ancova.model.design[subjects], ancova.y[subjects]])
        return cls.of(rows, ImputationGroups.of(ancova.model, events, visits, subjects), visits)

    def values(self, fits: Floats, noise: Floats | None = None) -> Floats:
        """Impute under each fit, by conditional means unless there is standard normal `noise`."""
        noise = np.zeros((len(fits), len(self.row))) if noise is None else noise
        return imputed(self.rows, self.cells.of_subject, self.cells.whiteners(fits), noise)

    def sums(self, values: Floats, weights: Floats, visits: int) -> Floats:
        """Add up `values` by fit and visit, times each column of the rows' `weights`."""
        at = (np.flatnonzero(self.visit == visit) for visit in range(visits))
        return np.stack([values[:, cells] @ weights[self.row[cells]] for cells in at], axis=1)


def welch_df(parts: Floats, dfs: Floats) -> Floats:
    """Give Satterthwaite's degrees of freedom from a variance's parts by arm, on a last axis."""
    return parts.sum(axis=-1) ** 2 / np.maximum((parts**2 / dfs).sum(axis=-1), 1e-300)


class _Condensed(NamedTuple):
    """A few rows whose conditional means move the ANCOVA just as many subjects' do.

    A conditional mean is linear in the subject's row. So subjects who are imputed alike and miss
    the same visits can be replaced by as many combinations of their rows as the design has columns.
    """

    unseen: Unseen
    influence: Floats

    @classmethod
    def of(cls, ancova: Ancova, events: Events, subjects: Integers) -> Self:
        rows, cells, _, _ = Unseen.among(ancova, events, subjects)
        visits = ancova.y.shape[1]
        kinds = np.column_stack([cells.of_subject, np.isnan(rows[:, -visits:])])
        _, block, sizes = np.unique(kinds, axis=0, return_inverse=True, return_counts=True)
        influence = ancova.influence[subjects]
        kept = np.ones(len(rows), bool)
        for large in np.flatnonzero(sizes > influence.shape[1]):
            members = np.flatnonzero(block == large)
            stay, go = np.split(members, [influence.shape[1]])
            basis, triangle = np.linalg.qr(influence[members])
            rows[stay], influence[stay], kept[go] = basis.T @ rows[members], triangle, False
        cells = cells._replace(of_subject=cells.of_subject[kept])
        return cls(Unseen.of(rows[kept], cells, visits), influence[kept])

    def coefficients(self, fits: Floats) -> Floats:
        """Give the imputed values' part of the coefficients, by fit, visit and column."""
        return self.unseen.sums(self.unseen.values(fits), self.influence, fits.shape[2])


def jackknife_surfaces(
    ancova: Ancova,
    likelihood: Likelihood,
    maximum: Floats,
    assumptions: list[Events],
    cumulative: bool,
) -> list[Surface]:
    """Give one for each of the assumptions, which must all leave the same outcomes to the fit."""
    model, y = ancova.model, ancova.y
    n, visits = y.shape
    known = np.nan_to_num(y).T @ ancova.influence
    alike, varying = ancova.split(assumptions)
    common = _Condensed.of(ancova, assumptions[0], alike)
    parts = [_Condensed.of(ancova, events, varying) for events in assumptions]
    # To leave a subject out of a regression moves it by the subject's residual, times this. The
    # only subject of a category is fitted exactly, and moves no contrast.
    slack = 1 - ancova.leverages[:, None]
    leverage = -(ancova.influence @ model.targets.T) / np.where(slack > 1e-9, slack, np.inf)

    whole = likelihood.widened(maximum)[None]
    base = known + common.coefficients(whole)
    estimates = [(base + part.coefficients(whole))[0] @ model.targets.T for part in parts]
    moves = np.empty((len(parts), n, visits, len(model.targets)))
    for start in range(0, n, _SUBJECTS_AT_ONCE):
        batch = slice(start, start + _SUBJECTS_AT_ONCE)
        refits = likelihood.without_each(maximum, batch)
        base = known + common.coefficients(refits)
        for k, (events, part) in enumerate(zip(assumptions, parts, strict=True)):
            coefficients = base + part.coefficients(refits)
            left_out = Unseen.among(ancova, events, np.arange(n)[batch])
            completed = y[batch].copy()
            rows = left_out.row
            completed[rows, left_out.visit] = left_out.values(refits)[rows, np.arange(len(rows))]
            residuals = completed - (coefficients @ model.design[batch, :, None])[..., 0]
            without = coefficients @ model.targets.T + residuals[..., None] * leverage[batch, None]
            moves[k, batch] = without - estimates[k]

    per_delta, shifted = ancova.fitted(assumptions[0].shifts(model, y, cumulative))
    seen = np.array([(~np.isnan(y[model.arm == arm])).sum(axis=0) for arm in range(model.arms)])
    surfaces = []
    for estimate, changes in zip(estimates, moves, strict=True):
        quadratic = np.empty((len(model.targets), visits, 1 + model.arms, 1 + model.arms))
        for target, result in enumerate(quadratic):
            terms = np.dstack([changes[..., target], shifted * leverage[:, target, None, None]])
            terms = (terms - terms.mean(axis=0)).transpose(1, 0, 2)
            result[:] = (n - 1) / n * terms.mT @ terms
        df = np.full(estimate.T.shape, np.inf)
        if model.by_arm:
            # Each arm's part of the variance then rests on that arm's subjects alone.
            by_arm = ((changes - changes.mean(axis=0)) ** 2).T @ np.eye(model.arms)[model.arm]
            df = welch_df(by_arm, seen.T - 1.0)
        surfaces.append(Surface(np.dstack([estimate.T, per_delta]), quadratic, df))
    return surfaces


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
    seen = np.stack(
        [known[model.arm == arm].T @ arm_design for arm, arm_design in enumerate(designs)], axis=1
    )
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
    """What the ANCOVA needs of some subjects' imputed values."""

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
