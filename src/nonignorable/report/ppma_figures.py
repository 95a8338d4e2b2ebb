"""Figures of the methods' performance in the PPMA study."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from nonignorable.plotting import label, style_of
from nonignorable.report.contents import right_cells
from nonignorable.studies.plan import Plan
from nonignorable.studies.ppma.grid import Cell
from nonignorable.studies.ppma.performance import PRINTED_UNIT
from nonignorable.studies.typeset import lambda_text

_MOST_ZIP_LINES = 250


def nested_loop(plan: Plan, numbers: pd.DataFrame) -> Figure:
    """Every cell along one axis: λ_A outermost, then n, scenario and mechanism."""
    grid = plan.ppma
    cells = [
        Cell(d, n, lam) for lam in grid.lambdas for n in grid.sample_sizes for d in grid.designs
    ]
    figure = Figure(figsize=(11, 8), layout="constrained")
    *panels, steps = figure.subplots(3, sharex=True, height_ratios=[3, 3, 2])
    for axes, (measure, name) in zip(panels, {"bias": "Bias", "rmse": "RMSE"}.items(), strict=True):
        values = _by_method(plan, numbers, measure, cells, "reproduced") / PRINTED_UNIT
        for method in values:
            colour = style_of(method, list(grid.own_methods))["color"]
            # Methods often coincide, so the later lines are thinner.
            width = {"S-PPMA": 3.2, "PPMA-ML": 2.0}.get(method, 0.9)
            axes.stairs(values[method], baseline=None, color=colour, linewidth=width, label=method)
        axes.axhline(0, color="black", linewidth=0.5)
        label(axes, y=name)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=6, frameon=False
    )

    designs = [grid.entries[cell.design].design for cell in cells]
    factors = {
        "Mechanism": [design.mechanism for design in designs],
        "Scenario": [design.scenario for design in designs],
        "n": [str(cell.n) for cell in cells],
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


def coverage(plan: Plan, numbers: pd.DataFrame) -> Figure:
    """The cells where λ_A is right or, if there are none, all cells."""
    grid, right = plan.ppma, right_cells(plan)
    chosen = right or [cell for design in grid.designs for cell in grid.cells(design)]
    figure = Figure(figsize=(11, 0.6 + 3 * len(grid.sample_sizes)), layout="constrained")
    for axes, n in zip(
        figure.subplots(len(grid.sample_sizes), squeeze=False).flat, grid.sample_sizes, strict=True
    ):
        cells = [cell for cell in chosen if cell.n == n]
        missed, mcse = (
            _by_method(plan, numbers, "noncoverage", cells, column).drop(
                columns="CC", errors="ignore"
            )
            / 10
            for column in ("reproduced", "mcse")
        )
        for k, method in enumerate(missed):
            x = np.arange(len(cells)) + 0.7 * ((k + 0.5) / missed.shape[1] - 0.5)
            style = style_of(method, list(grid.own_methods))
            axes.errorbar(
                x,
                100 - missed[method],
                1.96 * mcse[method],
                linestyle="",
                markersize=4,
                label=method,
                **style,
            )
        axes.axhline(95, color="black", linewidth=0.8, linestyle="--")
        names = [f"{cell.design}\nλ {lambda_text(cell.lam)}" for cell in cells]
        axes.set_xticks(range(len(cells)), names, fontsize=8, rotation=90 * (len(cells) > 22))
        axes.set_xlim(-0.6, len(cells) - 0.4)
        label(
            axes,
            f"n = {n}" + ", with the right λ" * bool(right),
            "Design and assumed λ",
            "Coverage (%)",
        )
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside upper center", ncols=6, frameon=False
    )
    return figure


def zip_plots(plan: Plan, n: int) -> Figure:
    cells = [cell for cell in right_cells(plan) if cell.n == n]
    columns = min(3, len(cells))
    rows = math.ceil(len(cells) / columns)
    figure = Figure(figsize=(11, 1.2 + 1.9 * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    styles = {}
    for axes, cell in zip(panels, cells, strict=False):
        fits = pd.concat(plan.read(job) for job in plan.ppma.cell_jobs(cell))
        fits = fits[(fits["status"] == "ok") & ~fits["method"].isin(["CC", "True"])]
        spacing = 2.6 * (fits["upper"] - fits["lower"]).median()
        ticks = {}
        for k, (method, intervals) in enumerate(fits.groupby("method", sort=False)):
            styles[method] = style_of(str(method), list(plan.ppma.own_methods))["color"]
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


def _by_method(
    plan: Plan, numbers: pd.DataFrame, measure: str, cells: list[Cell], column: str
) -> pd.DataFrame:
    """A row for each cell. A method without a λ has the same value at every λ."""
    run = numbers[(numbers["measure"] == measure) & (numbers["verdict"] != "not-run")]
    found = run.set_index(["table", "n", "lambda_a", "method"])[column].to_dict()

    def value(cell: Cell, method: str) -> float:
        table, n = plan.ppma.entries[cell.design].table, str(cell.n)
        return found.get((table, n, cell.lam, method), found.get((table, n, "", method), math.nan))

    values = {method: [value(cell, method) for cell in cells] for method in plan.ppma.methods}
    return pd.DataFrame(values).dropna(axis=1, how="all")
