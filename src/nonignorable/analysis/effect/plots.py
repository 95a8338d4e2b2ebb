"""The figures of the treatment effect."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nonignorable.analysis.effect.fitting import EffectSettings
from nonignorable.analysis.effect.printing import NAMES, shifts, shifts_in_grid, tested_value
from nonignorable.analysis.effect.trial import PlannedTrial
from nonignorable.analysis.text import stated_p
from nonignorable.analysis.trial.visit_order import time_axis
from nonignorable.estimators.arrays import Floats
from nonignorable.presentation.plotting import ARM_COLOURS, BLUE, GREY, label, legend_below, literal

_LINES: dict[str, Any] = {
    "mar": "-",
    "j2r": "--",
    "cr": ":",
    "cir": "-.",
    "by-subject": (0, (6, 1, 1, 1, 1, 1)),
}
_MARKERS = "osD^v<>ph*XP"
_VARIANCE_NAMES = {
    "jackknife": "jackknife",
    "rubin": "Rubin's rules",
    "kenward-roger": "Kenward-Roger",
}
_FILLS = {"jackknife": None, "rubin": "white", "kenward-roger": "#BBBBBB"}
#: About this many characters of the visits' names fit along the axis of time.
_CHARACTERS_ACROSS = 55


def plot_effect(
    trial: PlannedTrial, means: pd.DataFrame, effects: pd.DataFrame, settings: EffectSettings
) -> Figure:
    """Draw the adjusted means against time, and beside them the effects at the last visit."""
    final = effects[effects["visit"] == trial.visit_names[-1]]
    figure = Figure(figsize=(11.5, max(5, 1.6 + 0.24 * len(final))), layout="constrained")
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=[1.15, 1])[0]
    by_visit = left.subplots()
    side_by_side = right.subplots()
    _means(by_visit, trial, means, settings.level)
    _effects(side_by_side, trial, final, settings)
    legend_below(left, [by_visit], 3 if max(map(len, trial.arm_names)) < 20 else 2)
    legend_below(right, [side_by_side], 2)
    if settings.deltas.any():
        figure.suptitle(literal(textwrap.fill(f"With {shifts(trial, settings)}", 120)), fontsize=11)
    return figure


def plot_grid(
    trial: PlannedTrial,
    settings: EffectSettings,
    panels: dict[tuple[str, str, int], Floats],
    deltas: Floats,
    reference_deltas: Floats,
) -> Figure:
    """Draw the tipping-point grids, as columns of assumptions and rows of contrasts and variances.

    `panels` is keyed by assumption, variance and arm. Each array has the axes `reference_deltas`,
    `deltas` and `fitting.COLUMNS`.
    """
    columns = list(dict.fromkeys(assumption for assumption, *_ in panels))
    rows = list(dict.fromkeys((variance, arm) for _, variance, arm in panels))
    size = (max(3.1 * len(columns) + 0.5, 6.5), 3.1 * len(rows) + 1)
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(rows), len(columns), sharex=True, sharey=True, squeeze=False)
    for (assumption, variance, arm), values in panels.items():
        axes = grid[rows.index((variance, arm)), columns.index(assumption)]
        estimate, _, lower, upper, *_ = np.moveaxis(values, -1, 0)
        clearance = np.maximum(lower - settings.margin, settings.margin - upper)
        if clearance.max() > 0:
            axes.contourf(deltas, reference_deltas, clearance, [0, np.inf], colors=BLUE, alpha=0.2)
        if clearance.max() > 0 > clearance.min():
            axes.contour(deltas, reference_deltas, clearance, [0], colors=BLUE, linewidths=2)
        lines = axes.contour(
            deltas, reference_deltas, estimate, 5, colors=GREY, linewidths=0.6, linestyles="-"
        )
        axes.clabel(lines, fontsize=8)
        axes.plot(
            0,
            0,
            "k+",
            markersize=10,
            label="no shift in these two arms",
            scalex=False,
            scaley=False,
        )
        axes.fill(
            [],
            [],
            color=BLUE,
            alpha=0.2,
            label=f"the {100 * settings.level:g}% interval excludes {tested_value(settings)}",
        )
        axes.plot([], [], color=GREY, linewidth=0.6, label="the estimate")
        title = f"{NAMES[assumption].capitalize()}, {_VARIANCE_NAMES[variance]}"
        label(axes, title, _short(f"δ in {trial.arm_names[arm]}"))
    for axes in grid[:, 0]:
        axes.set_ylabel(literal(_short(f"δ in {trial.arm_names[0]}")))
    per_visit = ", with δ for each visit missed" if settings.cumulative else ""
    given = textwrap.wrap(shifts_in_grid(trial, settings), int(10 * size[0]))
    figure.suptitle(literal("\n".join([f"Effect at {trial.visit_names[-1]}{per_visit}", *given])))
    legend_below(figure, grid.ravel(), 3)
    return figure


def _short(text: str) -> str:
    return textwrap.fill(text, 32)


def _means(axes: Axes, trial: PlannedTrial, means: pd.DataFrame, level: float) -> None:
    """Draw each arm's adjusted means against time.

    Only the first assumption has intervals, so that the lines can be told apart.
    """
    start = [] if trial.baseline is None else [0 if trial.is_change else trial.baseline.mean()]
    times = np.array(time_axis(trial.visit_names, bool(start)))
    first, variance = means["assumption"].iloc[0], means["variance"].iloc[0]
    means = means.drop_duplicates(["assumption", "visit", "arm"])
    for arm, name in enumerate(trial.arm_names):
        colour = ARM_COLOURS[arm]
        arm_means = means[means["arm"] == name]
        offset = 0.012 * np.ptp(times) * (arm - (len(trial.arm_names) - 1) / 2)
        places = times + offset * (np.arange(len(times)) >= len(start))
        for assumption, path in arm_means.groupby("assumption", sort=False):
            values = [*start, *path["estimate"]]
            line = _LINES[str(assumption)]
            if assumption == first:
                axes.vlines(places[len(start) :], path["lower"], path["upper"], colour, linewidth=1)
                axes.plot(
                    places,
                    values,
                    color=colour,
                    linestyle=line,
                    marker=_MARKERS[arm],
                    # Without the space, Matplotlib would hide a name that starts with "_".
                    label=literal(f" {_short(name)}"),
                )
            elif arm > 0:  # The reference arm is missing at random under every assumption.
                axes.plot(places, values, color=colour, linestyle=line, linewidth=1)
    for assumption in means["assumption"].unique():
        axes.plot(
            [],
            [],
            color="black",
            linestyle=_LINES[assumption],
            linewidth=1,
            label=NAMES[assumption],
        )
    names = ["baseline"] * len(start) + trial.visit_names
    crowded = len(times) > 1 and (
        np.diff(times).min() * _CHARACTERS_ACROSS < np.ptp(times) * max(map(len, names))
    )
    axes.set_xticks(
        times, map(literal, names), rotation=(45 if len(names) < 10 else 90) if crowded else 0
    )
    title = (
        f"Adjusted means, with {100 * level:g}% intervals ({first}, {_VARIANCE_NAMES[variance]})"
    )
    label(axes, title, y=f"Mean {trial.measure}")


def _effects(
    axes: Axes, trial: PlannedTrial, final: pd.DataFrame, settings: EffectSettings
) -> None:
    variances = list(final["variance"].unique())
    contrasts = list(final["contrast"].unique())
    # With several contrasts, each has a row for its heading.
    rows = [*([""] if len(contrasts) > 1 else []), *final["assumption"].unique()]
    places = [(contrast, row) for contrast in contrasts for row in rows]
    for row in final.to_dict("records"):
        k = variances.index(row["variance"])
        colour = ARM_COLOURS[1 + contrasts.index(row["contrast"])]
        place = places.index((row["contrast"], row["assumption"])) + 0.3 * (
            k - (len(variances) - 1) / 2
        )
        axes.hlines(place, row["lower"], row["upper"], colour)
        axes.plot(
            row["estimate"],
            place,
            "o",
            color=colour,
            markerfacecolor=_FILLS[row["variance"]] or colour,
        )
        p = stated_p(row["p_value"], 3)
        axes.text(1.02, place, p, transform=axes.get_yaxis_transform(), va="center", fontsize=8)
    for variance in variances:
        axes.plot(
            [], [], "ko-", markerfacecolor=_FILLS[variance] or "k", label=_VARIANCE_NAMES[variance]
        )
    axes.axvline(0, color="black", linewidth=0.8)
    if settings.margin:
        axes.axvline(settings.margin, color="black", linewidth=0.8, linestyle="--", label="margin")
    ticks = {place: NAMES[row] for place, (_, row) in enumerate(places) if row}
    axes.set_yticks(list(ticks), ticks.values())
    headings = [place for place in range(len(places)) if place not in ticks]
    for arm, place in enumerate(headings, 1):
        heading = literal(textwrap.fill(trial.arm_names[arm], 45))
        style = {
            "color": ARM_COLOURS[arm],
            "backgroundcolor": "white",
            "fontsize": 9,
            "va": "center",
        }
        axes.text(0.02, place, heading, style, transform=axes.get_yaxis_transform())
    axes.set_ylim(len(places) - 0.5, -0.5)
    difference = contrasts[0] if len(contrasts) == 1 else f"Difference from {trial.arm_names[0]}"
    label(
        axes,
        f"Effect at {trial.visit_names[-1]}, with {100 * settings.level:g}% intervals",
        textwrap.fill(difference, 45),
    )
