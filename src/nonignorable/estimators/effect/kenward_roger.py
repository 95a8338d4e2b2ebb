"""Fitting the model by REML, with Kenward and Roger's (1997) error and degrees of freedom.

The covariances' parameters are their own entries, which SAS and R's mmrm call linear. Newton's
method goes from the ML fit to REML's maximum, with the same derivatives that the adjustment needs.
In the paper's notation, Φ is the coefficients' covariance and W that of the covariances' entries.
"""

from typing import NamedTuple, Self

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers, Mask
from nonignorable.estimators.effect.imputation import Surface
from nonignorable.estimators.effect.model import Model, means_and_roots
from nonignorable.estimators.group import products_by
from nonignorable.estimators.linear import is_independent

_MOST_STEPS, _HALVINGS = 60, 20


class _Patterns(NamedTuple):
    """The sums over the subjects of each group who were observed at the same visits.

    The coefficients are those of the varying columns at each visit, and then the constant ones.
    """

    group: Integers
    #: For each pattern: where its covariance has entries, and its rows' cross-products.
    seen: Mask
    products: Floats
    counts: Floats
    varying: int
    #: Each target's combination of the varying columns.
    targets: Floats

    @classmethod
    def of(cls, model: Model, y: Floats) -> Self:
        some = ~np.isnan(y).all(axis=1)
        per_group = model.design[:, model.own_columns]
        tied = model.design[:, model.tied_columns]
        by_group = (np.eye(model.groups)[model.group, :, None] * per_group[:, None]).reshape(
            len(y), -1
        )
        varying = by_group.shape[1] + tied.shape[1] - model.constants
        columns = np.column_stack([by_group, tied])[some]
        # A category in which nobody was seen has no coefficient.
        columns = columns[:, is_independent(columns) | (np.arange(columns.shape[1]) < varying)]
        kinds, pattern = np.unique(
            np.c_[model.group, ~np.isnan(y)][some], axis=0, return_inverse=True
        )
        products = products_by(np.c_[columns, np.nan_to_num(y[some])], pattern, len(kinds))
        targets = model.targets[:, :varying]
        if model.by_arm:
            means = np.eye(varying)[: by_group.shape[1] : per_group.shape[1]]
            targets = np.vstack([means, means[1:] - means[0]])
        seen = (kinds[:, 1:, None] * kinds[:, None, 1:]).astype(bool)
        return cls(kinds[:, 0], seen, products, 1.0 * np.bincount(pattern), varying, targets)

    @property
    def columns(self) -> int:
        return self.products.shape[1] - self.seen.shape[1]

    def normal_matrix(self, weights: Floats) -> Floats:
        """Give Σ X′ B X over the subjects, from a symmetric B for each pattern."""
        v, visits = self.varying, weights.shape[1]
        sums = self.products[:, : self.columns, : self.columns]
        varying = np.tensordot(sums[:, :v, :v], weights, (0, 0)).transpose(0, 2, 1, 3)
        across = np.tensordot(sums[:, v:, :v], weights.sum(axis=1), (0, 0)).reshape(-1, v * visits)
        constant = np.tensordot(weights.sum(axis=(1, 2)), sums[:, v:, v:], 1)
        return np.block([[varying.reshape(v * visits, -1), across.T], [across, constant]])

    def by_coefficient(self, values: Floats) -> Floats:
        """Collect values by column and visit, on the last two axes, into one per coefficient."""
        varying = values[..., : self.varying, :].reshape(*values.shape[:-2], -1)
        return np.concatenate([varying, values[..., self.varying :, :].sum(axis=-1)], axis=-1)

    @property
    def places(self) -> Integers:
        """Return the place of each coefficient, by its column and visit."""
        visits = self.seen.shape[1]
        constant = self.varying * visits + np.arange(self.columns - self.varying)
        varying = np.arange(self.varying * visits).reshape(-1, visits)
        return np.vstack([varying, constant[:, None].repeat(visits, axis=1)])


class _Point(NamedTuple):
    """The generalised least squares fit at some covariances."""

    covariances: Floats
    #: Each pattern's precision, and its residuals' products with the columns and themselves.
    precisions: Floats
    with_columns: Floats
    squares: Floats
    coefficients: Floats
    phi: Floats
    log_likelihood: float

    @classmethod
    def at(cls, data: _Patterns, covariances: Floats) -> Self:
        m = data.columns
        padded = np.where(data.seen, covariances[data.group], np.eye(covariances.shape[1]))
        precisions = np.linalg.inv(padded) * data.seen
        normal = data.normal_matrix(precisions)
        xx = data.products[:, :m, :m]
        xy = data.products[:, :m, m:]
        yy = data.products[:, m:, m:]
        phi = np.linalg.inv(normal)
        coefficients = phi @ data.by_coefficient((xy @ precisions).sum(axis=0))
        means = coefficients[data.places]
        with_columns = xy - xx @ means
        squares = yy - xy.mT @ means - means.T @ with_columns
        volume = data.counts @ np.linalg.slogdet(padded)[1] + np.linalg.slogdet(normal)[1]
        value = -(volume + (precisions * squares).sum()) / 2
        return cls(covariances, precisions, with_columns, squares, coefficients, phi, value)


class _Derivatives(NamedTuple):
    """The derivatives of REML's log likelihood by the covariances' lower triangles."""

    score: Floats
    observed: Floats
    expected: Floats
    #: For each entry of a covariance, Φ times minus the derivative of Φ's inverse.
    phi_p: Floats

    @classmethod
    def at(cls, data: _Patterns, point: _Point, units: Floats) -> Self:
        """Differentiate at `point`.

        `units` has a matrix of 0s and 1s for each entry of a covariance.
        """
        a = point.precisions
        phi = point.phi
        places = data.places
        groups = len(point.covariances)
        xx = data.products[:, : data.columns, : data.columns]
        # By pattern, the sum of the covariances of its subjects' fitted means.
        fitted = np.stack(
            [np.tensordot(xx, phi[at[:, None, None], places], 2) for at in places.T], axis=1
        )
        of_fit = a @ fitted @ a
        of_residuals = a @ point.squares @ a
        of_count = data.counts[:, None, None] * a
        size, flat = len(units), units.reshape(len(units), -1)
        score, phi_p, influence = [], [], []
        traces = np.zeros((2, groups * size, groups * size))
        for g in range(groups):
            in_group = data.group == g
            block = slice(g * size, (g + 1) * size)
            score.append(
                flat @ (of_fit + of_residuals - of_count)[in_group].sum(axis=0).ravel() / 2
            )
            for trace, outer in zip(traces, (of_count - 2 * of_fit, of_residuals), strict=True):
                pairs = np.tensordot(outer[in_group], a[in_group], (0, 0)).transpose(1, 2, 0, 3)
                trace[block, block] = flat @ pairs.reshape(flat.shape[1], -1) @ flat.T
            for unit in units:
                derivative = a @ unit @ a * in_group[:, None, None]
                phi_p.append(phi @ data.normal_matrix(derivative))
                influence.append(data.by_coefficient((point.with_columns @ derivative).sum(axis=0)))
        products, moved = np.array(phi_p), np.array(influence)
        expected = (traces[0] + np.tensordot(products, products.mT, ((1, 2), (1, 2)))) / 2
        observed = traces[1] - moved @ phi @ moved.T - expected
        return cls(np.concatenate(score), observed, expected, products)


def kenward_roger_surface(model: Model, y: Floats, maximum: Floats) -> Surface | None:
    """Give the targets under MAR, starting from ML's whiteners; None if REML has no maximum."""
    data, visits = _Patterns.of(model, y), y.shape[1]
    rows, columns = np.tril_indices(visits)
    units = np.zeros((len(rows), visits, visits))
    units[range(len(rows)), rows, columns] = units[range(len(rows)), columns, rows] = 1
    roots = means_and_roots(maximum)[1]
    try:
        found = _maximum(data, _Point.at(data, np.linalg.inv(roots.mT @ roots)), units)
    except np.linalg.LinAlgError:
        return None
    if found is None:
        return None
    point, derivatives = found
    w = np.linalg.inv(derivatives.observed)
    phi, phi_p, a = point.phi, derivatives.phi_p, point.precisions

    inner = np.empty_like(a)
    for g in range(model.groups):
        in_group = data.group == g
        block = slice(g * len(units), (g + 1) * len(units))
        pairs = np.tensordot(units, np.tensordot(w[block, block], units, 1), (0, 0))
        inner[in_group] = np.tensordot(a[in_group], pairs, ((1, 2), (1, 2)))
    bias = phi @ data.normal_matrix(a @ inner @ a) - (phi_p @ np.tensordot(w, phi_p, 1)).sum(axis=0)
    adjusted = phi + 2 * bias @ phi

    contrasts = np.zeros((len(data.targets) * visits, len(phi)))
    contrasts[:, : data.varying * visits] = np.kron(data.targets, np.eye(visits))
    gradients = ((contrasts @ phi_p) * (contrasts @ phi)).sum(axis=2)
    df = (
        2
        * ((contrasts @ phi) * contrasts).sum(axis=1) ** 2
        / (gradients * (w @ gradients)).sum(axis=0)
    )
    linear = np.zeros((len(data.targets), visits, 1 + model.arms))
    quadratic = np.zeros((*linear.shape, 1 + model.arms))
    linear[..., 0] = (contrasts @ point.coefficients).reshape(-1, visits)
    quadratic[..., 0, 0] = ((contrasts @ adjusted) * contrasts).sum(axis=1).reshape(-1, visits)
    # A maximum that is all but flat can make the adjustment negative.
    return (
        Surface(linear, quadratic, df.reshape(-1, visits))
        if (quadratic[..., 0, 0] > 0).all()
        else None
    )


def _maximum(data: _Patterns, point: _Point, units: Floats) -> tuple[_Point, _Derivatives] | None:
    for _ in range(_MOST_STEPS):
        derivatives = _Derivatives.at(data, point, units)
        # Where the likelihood is not concave, Fisher's scoring takes the step.
        is_concave = np.linalg.eigvalsh(derivatives.observed)[0] > 0
        step = np.linalg.solve(
            derivatives.observed if is_concave else derivatives.expected, derivatives.score
        )
        if is_concave and step @ derivatives.score < 1e-12:
            return point, derivatives
        change = np.tensordot(step.reshape(len(point.covariances), -1), units, 1)
        for halving in range(_HALVINGS):
            tried = point.covariances + change / 2**halving
            values = np.linalg.eigvalsh(tried)
            if (values[:, 0] > 1e-9 * values[:, -1]).all() and (
                better := _Point.at(data, tried)
            ).log_likelihood > point.log_likelihood - 1e-9:
                point = better
                break
        else:
            return None
    return None
