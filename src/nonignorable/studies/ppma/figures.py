"""This module draws the figures of the methods' performance in the PPMA study."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from nonignorable.presentation.plotting import BLUE, WIDTH, label, style_of
from nonignorable.presentation.typeset import lambda_text
from nonignorable.studies.ppma.design import LAMBDA_FREE, METHODS, design_name, is_published
from nonignorable.studies.ppma.layout import PRINTED_UNIT

_MOST_ZIP_LINES = 250


class Cell(NamedTuple):
    """Identify one cell of the grid."""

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
    """List the cells by λ_A, then n, scenario and mechanism. `true_lambdas` is by table."""
    keys = measures[["table", "scenario", "mechanism", "n", "lambda_a"]].drop_duplicates()
    if (has_lambda := keys["lambda_a"] != "").any():
        keys = keys[has_lambda]
    cells = [
        Cell(scenario, mechanism, n, lam, true_lambdas.get(table) == lam)
        for table, scenario, mechanism, n, lam in keys.to_numpy()
    ]
    return sorted(cells, key=lambda cell: (float(cell.lam or 0), int(cell.n)))


def reach_of(sizes: pd.Series) -> float:
    """Find how far an axis should go, so that one wild value does not flatten the others."""
    return float(1.2 * min(sizes.quantile(0.98), 4 * sizes.quantile(0.5, interpolation="lower")))


def nested_loop(measures: pd.DataFrame, cells: list[Cell]) -> Figure:
    """Draw bias and RMSE with every cell along one axis, and a panel for each method."""
    # A user's own designs may have outcomes of any size, and are drawn unscaled.
    unit = PRINTED_UNIT if all(map(is_published, measures["table"].unique())) else 1
    bias, rmse = (
        unit * _without("True", _by_method(measures, name, cells, "value"))
        for name in ("bias", "rmse")
    )
    heights = [*[1.4] * bias.shape[1], 2.3]
    figure = Figure(figsize=(WIDTH, 0.6 + sum(heights)), layout="constrained")
    *panels, steps = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    right = np.flatnonzero([cell.right for cell in cells])
    shared_reach = reach_of(_without("CC", rmse).stack())
    for axes, method in zip(panels, bias, strict=True):
        axes.stairs(rmse[method], fill=True, color="#D5DAE1", label="RMSE")
        axes.stairs(bias[method], baseline=None, color=BLUE, linewidth=1.1, label="bias")
        # Complete cases are far worse than the rest, and have a scale of their own.
        reach = reach_of(rmse[method]) if method == "CC" else shared_reach
        axes.set_ylim((-reach, reach) if reach > 0 else None)
        if method != "CC" and len(right):
            axes.plot(right + 0.5, bias[method][right], "k.", markersize=4, label="bias, right λ")
        axes.axhline(0, color="black", linewidth=0.4)
        label(axes, method, y="" if unit == 1 else f"× {unit}")
    figure.legend(
        *panels[-1].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False
    )

    factors = {
        "Mechanism": [cell.mechanism for cell in cells],
        "Scenario": [cell.scenario for cell in cells],
        "n": [cell.n for cell in cells],
        "Assumed λ": [lambda_text(cell.lam) or "none" for cell in cells],
    }
    for row, (name, levels) in enumerate(factors.items()):
        codes, distinct = pd.factorize(pd.Series(levels))
        steps.stairs(
            row + 0.35 * codes / max(codes.max(), 1), baseline=None, color="black", linewidth=0.8
        )
        steps.text(0, row + 0.45, f"{name}, rising: {', '.join(distinct)}")
    steps.set(xlim=(0, len(cells)), ylim=(-0.1, 4), xticks=[], yticks=[])
    label(steps, x=f"The {len(cells)} cells of the grid")
    steps.spines["left"].set_visible(False)
    return figure


def coverage(measures: pd.DataFrame, grid: list[Cell]) -> Figure:
    """Draw each method's coverage in the cells where λ_A is right or, failing those, in all."""
    right = [cell for cell in grid if cell.right]
    sizes = list(dict.fromkeys(cell.n for cell in grid))
    columns = min(len(sizes), 2)
    rows = math.ceil(len(sizes) / 2)
    height = 0.9 + 0.35 * len(right or grid) / len(sizes)
    figure = Figure(figsize=(WIDTH, 0.7 + rows * height), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False, sharex=True, sharey=True).flat)
    for axes in panels[len(sizes) :]:
        axes.set_visible(False)
    for axes, n in zip(panels, sizes, strict=False):
        cells = sorted(cell for cell in right or grid if cell.n == n)
        covered, mcse = (
            100 * _without("CC", _by_method(measures, "coverage", cells, column))
            for column in ("value", "mcse")
        )
        for k, method in enumerate(covered):
            place = np.arange(len(cells)) + 0.7 * ((k + 0.5) / covered.shape[1] - 0.5)
            style = style_of(method, own_methods(measures))
            axes.errorbar(
                covered[method],
                place,
                xerr=1.96 * mcse[method],
                linestyle="",
                markersize=4,
                label=method,
                **style,
            )
        axes.axvline(95, color="black", linewidth=0.8, linestyle="--")
        names = [f"{c.design}, λ = {lambda_text(c.lam)}" if c.lam else c.design for c in cells]
        axes.set_yticks(range(len(cells)), names)
        axes.set_ylim(len(cells) - 0.4, -0.6)
        label(axes, f"n = {n}, the right λ" if right else f"n = {n}", "Coverage (%)")
    figure.legend(
        *axes.get_legend_handles_labels(),
        loc="outside upper center",
        ncols=4,
        frameon=False,
        columnspacing=0.5,
        handletextpad=0,
    )
    return figure


def zip_plots(replicates: pd.DataFrame, cells: list[Cell]) -> Figure:
    """Draw a zip plot of each cell's intervals. `replicates` holds the rows of one sample size."""
    cells, n = sorted(cells), cells[0].n
    replicates = replicates[
        (replicates["status"] == "ok")
        & replicates["lower"].notna()
        & ~replicates["method"].isin(LAMBDA_FREE)
    ]
    by_design = dict(list(replicates.groupby(["scenario", "mechanism"])))
    columns = min(3, len(cells))
    rows = math.ceil(len(cells) / columns)
    figure = Figure(figsize=(WIDTH, 1.1 + 1.2 * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False, sharey=True).flat)
    styles = {}
    for axes, cell in zip(panels, cells, strict=False):
        fits = by_design.get(cell[:2], replicates[:0])
        fits = fits[fits["lambda_a"].isna() | (fits["lambda_a"] == float(cell.lam))]
        spacing = 2.6 * (fits["upper"] - fits["lower"]).median()
        ticks = {}
        for k, (method, intervals) in enumerate(fits.groupby("method", sort=False)):
            styles[method] = style_of(str(method), own_methods(fits))["color"]
            ticks[k * spacing] = (
                f"{_zip(axes, intervals, k * spacing, spacing / 2, styles[method]):.0%}"
            )
        axes.axhline(95, color="black", linewidth=0.6, linestyle="--")
        axes.set_xticks(list(ticks), ticks.values())
        axes.set_yticks([0, 50, 95])
        label(axes, f"{cell.design}, λ = {lambda_text(cell.lam)}")
    for axes in panels[len(cells) :]:
        axes.set_visible(False)
    styles["misses the true mean"] = "black"
    handles = [Line2D([], [], color=colour, linewidth=4) for colour in styles.values()]
    figure.legend(handles, list(styles), loc="outside upper center", ncols=2, frameon=False)
    figure.supxlabel(f"Intervals about the true mean at n = {n}, and their coverage", fontsize=11)
    figure.supylabel("Centile of |error| / SE", fontsize=11)
    return figure


def _zip(axes: Axes, intervals: pd.DataFrame, centre: float, reach: float, colour: str) -> float:
    """Stack the intervals by their standardised error, and return their coverage."""
    error = (intervals["estimate"] - intervals["truth"]).abs() / intervals["se"]
    ends = intervals[["lower", "upper"]].sub(intervals["truth"], axis=0).to_numpy()
    lower, upper = ends[np.argsort(error.to_numpy(), kind="stable")].T
    covers = (lower <= 0) & (upper >= 0)
    shown = slice(None, None, -(-len(covers) // _MOST_ZIP_LINES))
    centiles = 100 * (np.arange(len(covers)) + 0.5) / len(covers)
    left, right = (centre + side[shown].clip(-reach, reach) for side in (lower, upper))
    colours = np.where(covers[shown], colour, "black")
    axes.hlines(centiles[shown], left, right, colours.tolist(), linewidth=0.5)
    axes.axvline(centre, color="black", linewidth=0.5)
    return float(covers.mean())


def _without(method: str, by_method: pd.DataFrame) -> pd.DataFrame:
    """Leave out a method's column, unless it is the only one."""
    return (
        by_method
        if list(by_method) == [method]
        else by_method.drop(columns=method, errors="ignore")
    )


def own_methods(rows: pd.DataFrame) -> list[str]:
    return sorted(set(rows["method"]) - set(METHODS))


def _by_method(measures: pd.DataFrame, name: str, cells: list[Cell], column: str) -> pd.DataFrame:
    """Tabulate one measure by cell and method.

    A method without a λ has the same value at every λ.
    """
    keys = ["scenario", "mechanism", "n", "lambda_a", "method"]
    found = measures[measures["measure"] == name].set_index(keys)[column].to_dict()

    def value(cell: Cell, method: str) -> float:
        return found.get((*cell[:4], method), found.get((*cell[:3], "", method), math.nan))

    methods = [
        method for method in (*METHODS, *own_methods(measures)) if method in set(measures["method"])
    ]
    return pd.DataFrame({method: [value(cell, method) for cell in cells] for method in methods})
