"""Figures of the methods' performance in the PPMA study."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from nonignorable.plotting import label, style_of
from nonignorable.studies.ppma.design import LAMBDA_FREE, METHODS, design_name
from nonignorable.typeset import lambda_text

_MOST_ZIP_LINES = 250


class Cell(NamedTuple):
    scenario: str
    mechanism: str
    n: str
    lam: str
    #: Whether the assumed λ is the true one.
    right: bool

    @property
    def design(self) -> str:
        return design_name(self.scenario, self.mechanism)


def cells_of(measures: pd.DataFrame, true_lambdas: dict[str, str]) -> list[Cell]:
    """λ_A outermost, then n, scenario and mechanism. `true_lambdas` is by table."""
    keys = measures.query("lambda_a != ''")[["table", "scenario", "mechanism", "n", "lambda_a"]]
    cells = [
        Cell(scenario, mechanism, n, lam, true_lambdas.get(table) == lam)
        for table, scenario, mechanism, n, lam in keys.drop_duplicates().to_numpy()
    ]
    return sorted(cells, key=lambda cell: (float(cell.lam), int(cell.n)))


def nested_loop(measures: pd.DataFrame, cells: list[Cell]) -> Figure:
    """Every cell along one axis."""
    figure = Figure(figsize=(11, 8), layout="constrained")
    *panels, steps = figure.subplots(3, sharex=True, height_ratios=[3, 3, 2])
    for axes, (measure, name) in zip(panels, {"bias": "Bias", "rmse": "RMSE"}.items(), strict=True):
        values = _by_method(measures, measure, cells, "value")
        for method in values:
            colour = style_of(method, _own(measures))["color"]
            # Methods often coincide, so the later lines are thinner.
            width = {"S-PPMA": 3.2, "PPMA-ML": 2.0}.get(method, 0.9)
            axes.stairs(values[method], baseline=None, color=colour, linewidth=width, label=method)
        axes.axhline(0, color="black", linewidth=0.5)
        label(axes, y=name)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=6, frameon=False
    )

    factors = {
        "Mechanism": [cell.mechanism for cell in cells],
        "Scenario": [cell.scenario for cell in cells],
        "n": [cell.n for cell in cells],
        "Assumed λ": [lambda_text(cell.lam) for cell in cells],
    }
    for row, (name, levels) in enumerate(factors.items()):
        codes, distinct = pd.factorize(pd.Series(levels))
        steps.stairs(
            row + 0.45 * codes / max(codes.max(), 1), baseline=None, color="black", linewidth=0.8
        )
        steps.text(0, row + 0.55, f"{name}, rising: {', '.join(distinct)}", fontsize=9)
    steps.set(xlim=(0, len(cells)), ylim=(-0.1, 4), xticks=[], yticks=[])
    label(steps, x=f"The {len(cells)} cells of the grid")
    steps.spines["left"].set_visible(False)
    return figure


def coverage(measures: pd.DataFrame, grid: list[Cell]) -> Figure:
    """The cells where λ_A is right or, if there are none, all cells."""
    right = [cell for cell in grid if cell.right]
    sizes = list(dict.fromkeys(cell.n for cell in grid))
    figure = Figure(figsize=(11, 0.6 + 3 * len(sizes)), layout="constrained")
    for axes, n in zip(figure.subplots(len(sizes), squeeze=False).flat, sizes, strict=True):
        cells = sorted(cell for cell in right or grid if cell.n == n)
        covered, mcse = (
            100 * _by_method(measures, "coverage", cells, column).drop(columns="CC")
            for column in ("value", "mcse")
        )
        for k, method in enumerate(covered):
            x = np.arange(len(cells)) + 0.7 * ((k + 0.5) / covered.shape[1] - 0.5)
            style = style_of(method, _own(measures))
            axes.errorbar(
                x,
                covered[method],
                1.96 * mcse[method],
                linestyle="",
                markersize=4,
                label=method,
                **style,
            )
        axes.axhline(95, color="black", linewidth=0.8, linestyle="--")
        names = [f"{cell.design}\nλ {lambda_text(cell.lam)}" for cell in cells]
        axes.set_xticks(range(len(cells)), names, fontsize=8, rotation=90 if len(cells) > 22 else 0)
        axes.set_xlim(-0.6, len(cells) - 0.4)
        label(
            axes,
            f"n = {n}, with the right λ" if right else f"n = {n}",
            "Design and assumed λ",
            "Coverage (%)",
        )
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside upper center", ncols=6, frameon=False
    )
    return figure


def zip_plots(replicates: pd.DataFrame, cells: list[Cell]) -> Figure:
    """`replicates` holds the rows of one sample size."""
    cells, n = sorted(cells), cells[0].n
    replicates = replicates[
        (replicates["status"] == "ok") & ~replicates["method"].isin(LAMBDA_FREE)
    ]
    by_design = dict(list(replicates.groupby(["scenario", "mechanism"])))
    columns = min(3, len(cells))
    rows = math.ceil(len(cells) / columns)
    figure = Figure(figsize=(11, 1.2 + 1.9 * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    styles = {}
    for axes, cell in zip(panels, cells, strict=False):
        fits = by_design.get(cell[:2], replicates[:0])
        fits = fits[fits["lambda_a"].isna() | (fits["lambda_a"] == float(cell.lam))]
        spacing = 2.6 * (fits["upper"] - fits["lower"]).median()
        ticks = {}
        for k, (method, intervals) in enumerate(fits.groupby("method", sort=False)):
            styles[method] = style_of(str(method), _own(fits))["color"]
            ticks[k * spacing] = (
                f"{_zip(axes, intervals, k * spacing, spacing / 2, styles[method]):.1%}"
            )
        axes.axhline(95, color="black", linewidth=0.6, linestyle="--")
        axes.set_xticks(list(ticks), ticks.values(), fontsize=9)
        axes.set_yticks([0, 50, 95])
        label(axes, f"{cell.design}, λ = {lambda_text(cell.lam)}")
    for axes in panels[len(cells) :]:
        axes.set_visible(False)
    styles["misses the true mean"] = "black"
    handles = [Line2D([], [], color=colour, linewidth=4) for colour in styles.values()]
    figure.legend(handles, list(styles), loc="outside upper center", ncols=6, frameon=False)
    figure.supxlabel(
        f"Intervals about the true mean at n = {n}, with each method's coverage", fontsize=11
    )
    figure.supylabel("Centile of |error| / SE", fontsize=11)
    return figure


def _zip(axes: Axes, intervals: pd.DataFrame, centre: float, reach: float, colour: str) -> float:
    """Stack the intervals by their standardised error, and return their coverage."""
    error = (intervals["estimate"] - intervals["truth"]).abs() / intervals["se"]
    ends = intervals[["lower", "upper"]].sub(intervals["truth"], axis=0).to_numpy()
    lower, upper = ends[np.argsort(error.to_numpy())].T
    covers = (lower <= 0) & (upper >= 0)
    shown = slice(None, None, -(-len(covers) // _MOST_ZIP_LINES))
    centiles = 100 * (np.arange(len(covers)) + 0.5) / len(covers)
    left, right = (centre + side[shown].clip(-reach, reach) for side in (lower, upper))
    colours = np.where(covers[shown], colour, "black")
    axes.hlines(centiles[shown], left, right, colours.tolist(), linewidth=0.5)
    axes.axvline(centre, color="black", linewidth=0.5)
    return float(covers.mean())


def _own(rows: pd.DataFrame) -> list[str]:
    return sorted(set(rows["method"]) - set(METHODS))


def _by_method(measures: pd.DataFrame, name: str, cells: list[Cell], column: str) -> pd.DataFrame:
    """A row for each cell. A method without a λ has the same value at every λ."""
    keys = ["scenario", "mechanism", "n", "lambda_a", "method"]
    found = measures[measures["measure"] == name].set_index(keys)[column].to_dict()

    def value(cell: Cell, method: str) -> float:
        return found.get((*cell[:4], method), found.get((*cell[:3], "", method), math.nan))

    methods = [
        method for method in (*METHODS, *_own(measures)) if method in set(measures["method"])
    ]
    return pd.DataFrame({method: [value(cell, method) for cell in cells] for method in methods})
