"""The figure of a comparison of dropout models."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from nonignorable.analysis.dropout.fitting import Estimand, FittedModel, contrasts
from nonignorable.analysis.dropout.trial import TrialByArm
from nonignorable.estimators.dropout.criteria import SUMMARIES, simulate_subjects
from nonignorable.estimators.dropout.patterns import visits_seen
from nonignorable.estimators.dropout.regressions import Units
from nonignorable.estimators.streams import stream
from nonignorable.presentation.plotting import label, literal, style_of


def plot_dropout(
    trial: TrialByArm, fitted: dict[str, FittedModel], estimand: Estimand, summary: str
) -> Figure:
    """Draw the figure, with a column for each arm and a row for each kind of plot."""
    mixtures = {
        name: model for name, model in fitted.items() if model.is_mixture and estimand.shifted
    }
    arms, kinds = len(trial.arms), 3 if mixtures else 2
    figure = Figure(figsize=(max(4.8 * arms, 6.5), 3.5 * kinds), layout="constrained")
    rows = figure.subfigures(kinds, squeeze=False)[:, 0]
    for arm, axes in enumerate(_panels(rows[0], arms)):
        _pattern_means(axes, trial, arm)
    for arm, axes in enumerate(_panels(rows[1], arms)):
        _predictions(axes, trial, fitted, arm, summary)
    if mixtures:
        compared = [arm for arm in range(arms) if arm != estimand.reference] or [0]
        for arm, axes in zip(compared, _panels(rows[2], len(compared)), strict=True):
            _against_delta(axes, trial, mixtures, estimand, arm)
    return figure


def _panels(row: FigureBase, count: int) -> list[Axes]:
    return list(row.subplots(1, count, sharey=True, squeeze=False)[0])


def _pattern_means(axes: Axes, trial: TrialByArm, arm: int) -> None:
    y, visits = trial.arms[arm], len(trial.visit_names)
    seen = visits_seen(y)
    for count in np.unique(seen):
        means = pd.DataFrame(y[seen == count, :count]).mean().to_numpy()
        colour = colormaps["viridis"](0.85 * (visits - count) / (visits - 1))
        name = f"to {trial.visit_names[count - 1]} (n = {np.sum(seen == count)})"
        axes.plot(means, marker="o", markersize=4, color=colour, label=literal(name))
    axes.set_xticks(
        range(visits), map(literal, trial.visit_names), rotation=45 if visits > 5 else 0
    )
    label(axes, f"{trial.arm_names[arm]}: observed means by pattern", "Visit", "Mean outcome")
    axes.legend(frameon=False, fontsize=8)


def _predictions(
    axes: Axes, trial: TrialByArm, fitted: dict[str, FittedModel], arm: int, summary: str
) -> None:
    observed = SUMMARIES[summary](trial.arms[arm])
    shares = np.linspace(0.005, 0.995, 199)
    axes.ecdf(observed, color="black", linewidth=1.8, label="observed")
    for name, model in fitted.items():
        predicted = SUMMARIES[summary](
            simulate_subjects(model.fit.arms[arm], 20_000, stream(0, name))
        )
        quantiles = np.quantile(predicted, shares)
        axes.plot(
            quantiles, shares, label=name, linewidth=1, markevery=40, markersize=4, **style_of(name)
        )
    label(
        axes,
        f"{trial.arm_names[arm]}: predicted and observed {summary}",
        summary,
        "Cumulative share",
    )
    axes.legend(frameon=False, fontsize=8)


def _against_delta(
    axes: Axes, trial: TrialByArm, mixtures: dict[str, FittedModel], estimand: Estimand, arm: int
) -> None:
    scale = Units.of(trial.arms).common_scale
    single = len(trial.arms) == 1
    curves = {
        name: model.means[arm] if single else contrasts(model.means, estimand)[arm]
        for name, model in mixtures.items()
    }
    tipping = (
        [] if single else [abs(c.tipping_delta(estimand.level, scale)) for c in curves.values()]
    )
    reach = 1.2 * np.nanmax([scale, abs(estimand.delta), *tipping])
    deltas = np.linspace(-reach, reach, 41)
    for name, curve in curves.items():
        estimate, _, lower, upper = np.transpose(
            [curve.interval(d, estimand.level) for d in deltas]
        )
        style = style_of(name)
        axes.fill_between(deltas, lower, upper, color=style["color"], alpha=0.15, linewidth=0)
        axes.plot(deltas, estimate, label=name, markevery=10, **style)
    axes.axvline(estimand.delta, color="black", linestyle=":", linewidth=1, label="δ assumed")
    title = trial.arm_names[arm]
    if not single:
        axes.axhline(0, color="black", linewidth=0.8)
        title += f" − {trial.arm_names[estimand.reference]}"
    quantity = f"{'Mean' if single else 'Effect'} at {trial.visit_names[-1]}"
    label(
        axes,
        f"{title}: estimate and interval against δ",
        "δ, the shift of the missing outcomes",
        quantity,
    )
    axes.legend(frameon=False, fontsize=8)
