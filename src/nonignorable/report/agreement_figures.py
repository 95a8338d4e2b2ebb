"""The figures of agreement between a run and the published numbers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nonignorable.comparison.compare import Z_LIMIT, Comparison, compared_rows
from nonignorable.presentation.plotting import WIDTH, label, style_of

_EDGE = 6


def z_scores(comparisons: Sequence[Comparison]) -> Figure:
    """Draw a histogram of each study's z, with the standard normal density over it."""
    figure = Figure(figsize=(WIDTH, 5.2), layout="constrained")
    grid = np.linspace(-_EDGE, _EDGE, 200)
    bins = np.linspace(-_EDGE - 0.5, _EDGE + 0.5, 53)
    for axes, (study, numbers, _) in zip(figure.subplots(2), comparisons, strict=True):
        z = compared_rows(numbers)["z"].dropna()
        label(axes, study.title, f"z (values beyond ±{_EDGE} are in the end bars)", "Numbers")
        if _say_if_empty(axes, z):
            continue
        axes.hist(
            z.clip(-_EDGE - 0.4, _EDGE + 0.4),
            bins.tolist(),
            color="#A9B4C0",
            label=f"{len(z):,} numbers",
        )
        expected = len(z) * (bins[1] - bins[0]) * np.exp(-(grid**2) / 2) / np.sqrt(2 * np.pi)
        axes.plot(grid, expected, color="black", label="standard normal")
        axes.vlines(
            [-Z_LIMIT, Z_LIMIT], 0, expected.max() / 2, "black", ":", label=f"|z| = {Z_LIMIT}"
        )
        axes.legend(frameon=False, loc="upper right", handlelength=1, borderaxespad=0)
    return figure


def against_published(comparisons: Sequence[Comparison]) -> Figure:
    """Plot every reproduced number against the published one, with a panel for each measure."""
    panels = [
        (heading, study.cell[-1], compared_rows(numbers[numbers["measure"] == measure]))
        for study, numbers, _ in comparisons
        for measure, heading in study.headings.items()
    ]
    figure = Figure(figsize=(WIDTH, 9.6), layout="constrained")
    grid = list(figure.subplots(-(-len(panels) // 2), 2).flat)
    legend = {}
    for axes in grid[len(panels) :]:
        axes.set_visible(False)
    for axes, (title, fitted_by, numbers) in zip(grid, panels, strict=False):
        label(axes, title.replace("C_∞", "C∞"), "Published", "Reproduced")
        axes.locator_params(nbins=3)
        if _say_if_empty(axes, numbers):
            continue
        for method, rows in numbers.groupby(fitted_by, sort=False):
            legend[method] = axes.scatter(
                rows["published"],
                rows["reproduced"],
                12,
                linewidths=0.8,
                alpha=0.8,
                **style_of(str(method)),
            )
        missed = numbers[numbers["verdict"] != "agrees"]
        rings = axes.scatter(
            missed["published"],
            missed["reproduced"],
            70,
            facecolors="none",
            edgecolors="black",
            linewidths=0.7,
            clip_on=False,
        )
        axes.margins(0.08)
        values = numbers[["published", "reproduced"]]
        ends = [values.min(axis=None), values.max(axis=None)]
        axes.plot(ends, ends, color="black", linewidth=0.6, zorder=0)
        if ends[1] > 100 * ends[0] > 0:
            axes.set(xscale="log", yscale="log")
            axes.minorticks_off()
    if legend:
        legend["does not agree"] = rings
        figure.legend(
            legend.values(),
            legend,
            loc="outside lower center",
            ncols=4,
            frameon=False,
            columnspacing=0.5,
            handletextpad=0,
            markerscale=1.4,
        )
    return figure


def _say_if_empty(axes: Axes, values: pd.Series | pd.DataFrame) -> bool:
    if values.empty:
        axes.set(xticks=[], yticks=[])
        axes.text(0.5, 0.5, "Nothing was compared", ha="center", transform=axes.transAxes)
    return values.empty
