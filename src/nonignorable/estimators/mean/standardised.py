"""This module prepares a sample for the models.

It standardises the variables, turns weights into frequencies, and fills in missing covariates.
"""

from typing import NamedTuple, Self

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.group import Group
from nonignorable.estimators.ppma.covariate_gaps import fill_gaps
from nonignorable.estimators.ppma.moments import SampleMoments


class Standardised(NamedTuple):
    """Hold the respondents who have every covariate, and then the nonrespondents.

    The other respondents are set aside: their outcomes count in the estimate, and not in the model.
    """

    #: These rows' places in the sample.
    rows: Integers
    z: Floats
    y: Floats
    weights: Floats
    respondents: int
    centre: float
    scale: float
    moments: SampleMoments
    #: For every row of the sample: its weight in the model, its weight if it is set aside, and
    #: that weight times its outcome.
    parts: Floats
    #: What to add to the nonrespondents' covariates in a replicate, if any gaps were filled.
    gap_influence: Floats | None
    #: Whether the second group is a population, and not the nonrespondents.
    in_population: bool

    @classmethod
    def of(
        cls,
        outcome: Floats,
        covariates: Floats,
        frequencies: Floats,
        is_binary: bool,
        population: Group | None,
        rng: np.random.Generator,
    ) -> Self:
        """Standardise a sample that has its respondents first.

        For a non-probability sample, `population` has the covariates' moments in the population.
        """
        missing, has_gap = np.isnan(outcome), np.isnan(covariates @ np.ones(covariates.shape[1]))
        aside = has_gap & ~missing
        rows = np.flatnonzero(~aside)
        z, weights = covariates[rows], frequencies[rows]
        r = int((~missing[rows]).sum())
        seen = Group.in_blocks([z[:r], outcome[rows[:r]]], weights[:r])
        centres = seen.mean
        scales = np.sqrt(np.diag(seen.covariance))
        centre, scale = (0.0, 1.0) if is_binary else (float(centres[-1]), float(scales[-1]))
        z -= centres[:-1]
        z /= scales[:-1]
        y = (outcome - centre) / scale
        units = np.outer(scales[:-1], scales[:-1])
        origin = np.append(centres[:-1], centre)
        unit = np.append(scales[:-1], scale)
        seen = Group(seen.size, (seen.mean - origin) / unit, seen.covariance / np.outer(unit, unit))
        influence = None
        if has_gap[missing].any():
            of_z = Group(seen.size, seen.mean[:-1], seen.covariance[:-1, :-1])
            z[r:], influence = fill_gaps(z[r:], weights[r:], of_z, rng)
        if population is None:
            others = Group.in_blocks([z[r:]], weights[r:])
        else:
            mean = (population.mean - centres[:-1]) / scales[:-1]
            others = Group(population.size, mean, population.covariance / units)
        moments = SampleMoments(seen, others)
        parts = frequencies[:, None] * np.column_stack([~aside, aside, np.where(aside, y, 0)])
        # A population's mean is wholly the model's.
        parts[:, 1:] *= population is None
        return cls(
            rows,
            z,
            y[rows],
            weights,
            r,
            centre,
            scale,
            moments,
            parts,
            influence,
            population is not None,
        )

    @property
    def has_gaps(self) -> bool:
        return self.gap_influence is not None or len(self.rows) < len(self.parts)

    @property
    def share_modelled(self) -> float:
        return float(self.weights.sum() / self.parts[:, :2].sum())

    @property
    def share_unseen(self) -> float:
        return float(self.weights[self.respondents :].sum() / self.parts[:, :2].sum())

    def draw_slopes(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw the proxy's slopes from their posterior, each on the outcome's scale."""
        return self.moments.scale_to_outcome(self.moments.draw_slopes(count, rng))

    def overall(self, modelled: Floats | float, changes: Floats | float = 0.0) -> Floats:
        """Give the mean of all rows from that of the model's, after `changes` to `parts`' sums."""
        weight, weight_aside, total_aside = (self.parts.sum(axis=0) + changes).T
        return modelled + (total_aside - weight_aside * modelled) / (weight + weight_aside)

    def in_units(self, standardised: Floats) -> Floats:
        return self.centre + self.scale * standardised
