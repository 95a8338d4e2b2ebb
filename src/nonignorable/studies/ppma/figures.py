"""Figures of the methods' performance over any factors, for a journal's column and for grey."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nonignorable.presentation.plotting import (
    COLUMN_WIDTH,
    in_small_type,
    label,
    legend_below,
    style_of,
)
from nonignorable.presentation.typeset import lambda_text
from nonignorable.studies.factors import LEVELS, factors_in, level_text, levels_in
from nonignorable.studies.layouts import HEADINGS
from nonignorable.studies.ppma.design import METHODS, lambda_label

_MOST_ZIP_LINES = 200
#: A figure with a row for each cell has no more rows than this, which fill a page.
_MOST_ROWS = 32
_KEYS = ["scenario", "mechanism", LEVELS, "n", "lambda_a"]
_LIGHT, _MIDDLE = "#D5DAE1", "#9AA5B1"
_SIZES, _SHARES = ("bias", "rmse", "ciw"), ("coverage", "rejection")
#: A measure's value under a right method and a true null hypothesis, and the label of its line.
_REFERENCES = {"bias": (0, " 0"), "coverage": (0.95, " 0.95"), "rejection": (0.05, " 0.05")}
_MOST_PANEL_ROWS, _WIDE_RANGE = 24, 30
_LINES = ("-", "--", ":", "-.")


class Grid(NamedTuple):
    """The cells that a figure shows, with a row of text for each."""

    cells: pd.DataFrame
    #: The columns that tell the cells apart, with the one that changes most slowly first.
    factors: list[str]

    def where(self, chosen: pd.Series) -> "Grid":
        cells = self.cells[chosen].reset_index(drop=True)
        return Grid(
            cells, [name for name in self.factors if cells[name].nunique() > 1] or self.factors[-1:]
        )

    def row_labels(self) -> list[str]:
        return [", ".join(map(lambda_text, row)) for row in self.cells[self.factors].to_numpy()]

    @property
    def heading(self) -> str:
        return ", ".join(HEADINGS.get(name, name) for name in self.factors)


def grid_of(measures: pd.DataFrame, true_lambdas: dict[str, str]) -> Grid:
    """List the cells by λ, n, and then design or levels. `true_lambdas` is by table."""
    cells = _keyed(measures)[["table", *_KEYS]].drop_duplicates()
    if (has_lambda := cells["lambda_a"] != "").any():
        cells = cells[has_lambda]
    factors = factors_in(measures)
    cells = cells.assign(
        **{name: [levels_in(text)[name] for text in cells[LEVELS]] for name in factors},
        _right=cells["table"].map(true_lambdas) == cells["lambda_a"],
    )
    cells = cells.sort_values(["lambda_a", "n"], key=pd.to_numeric, kind="stable")
    return Grid(cells, ["lambda_a", "n", *(factors or _KEYS[:2])]).where(cells["n"] != "")


def nested_loop(measures: pd.DataFrame, grid: Grid) -> Figure:
    """Draw bias and RMSE with every cell along one axis, and a panel for each method."""
    bias, rmse = (_by_method(measures, name, grid, "value") for name in ("bias", "rmse"))
    heights = [*[min(0.85, 5 / bias.shape[1])] * bias.shape[1], 0.34 * len(grid.factors)]
    figure = Figure(figsize=(COLUMN_WIDTH, 0.6 + sum(heights)), layout="constrained")
    *panels, steps = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    right = np.flatnonzero(grid.cells["_right"])
    # A method that is far worse than the rest has a scale of its own.
    is_wild = rmse.median() > 2 * rmse.median().median()
    shared_reach = _reach_of(rmse.loc[:, ~is_wild].stack())
    for axes, method in zip(panels, bias, strict=True):
        axes.stairs(rmse[method], fill=True, color=_LIGHT, label="RMSE")
        axes.stairs(bias[method], baseline=None, color="black", linewidth=0.8, label="bias")
        if len(right):
            axes.plot(right + 0.5, bias[method][right], "k.", markersize=3, label="bias, right λ")
        reach = _reach_of(rmse[method]) if is_wild[method] else shared_reach
        axes.set_ylim((-reach, reach) if reach > 0 else None)
        axes.axhline(0, color=_MIDDLE, linewidth=0.5, zorder=1)
        label(axes, method + " (its own scale)" * bool(is_wild[method]))
    handles = panels[-1].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper center", ncols=3, frameon=False, fontsize=7)

    for row, name in enumerate(reversed(grid.factors)):
        codes, distinct = pd.factorize(grid.cells[name])
        heights = row + 0.35 * codes / max(codes.max(), 1)
        steps.stairs(heights, baseline=None, color="black", linewidth=0.6)
        levels = ", ".join(map(lambda_text, distinct))
        steps.text(0, row + 0.45, f"{HEADINGS.get(name, name)}, rising: {levels}", clip_on=True)
    steps.set(xlim=(0, len(bias)), ylim=(-0.1, len(grid.factors)), xticks=[], yticks=[])
    label(steps, x=f"The {len(bias)} cells of the grid" if len(bias) > 1 else "")
    steps.spines["left"].set_visible(False)
    return in_small_type(figure)


def coverage(measures: pd.DataFrame, grid: Grid) -> Figure:
    """Draw each method's coverage in the cells where λ is right or, failing those, in all."""
    is_right = grid.cells["_right"]
    grid, note = _first_rows(grid.where(is_right) if is_right.any() else grid, 2 * _MOST_ROWS)
    covered, mcse = (100 * _by_method(measures, "coverage", grid, key) for key in ("value", "mcse"))
    methods = [method for method in covered if covered[method].notna().any()]
    # One that seldom covers would leave no room to tell the others apart.
    if poor := [
        m for m in methods if covered[m].median() < 50 < covered[methods].median().median()
    ]:
        methods = [method for method in methods if method not in poor]
        note += f" Left out, as usually under 50%: {', '.join(poor)}."
    row = min(0.1 + 0.055 * len(methods), 5.8 / len(covered))
    figure = Figure(figsize=(COLUMN_WIDTH, 1.2 + row * len(covered)), layout="constrained")
    axes = figure.subplots()
    for k, method in enumerate(methods):
        place = np.arange(len(covered)) + 0.8 * ((k + 0.5) / len(methods) - 0.5)
        style: dict[str, Any] = style_of(method, own_methods(measures))
        style |= {"markersize": 3, "elinewidth": 0.6}
        axes.errorbar(
            covered[method], place, xerr=1.96 * mcse[method], linestyle="", label=method, **style
        )
    for k in range(0, len(covered), 2):
        axes.axhspan(k - 0.5, k + 0.5, color="#F1F3F5", linewidth=0, zorder=0)
    axes.axvline(95, color="black", linewidth=0.6, linestyle="--", label="95%")
    axes.set_yticks(range(len(covered)), grid.row_labels())
    axes.set_ylim(len(covered) - 0.5, -0.5)
    label(axes, "The right λ" * bool(is_right.any()), f"Coverage (%)\n{note}".strip(), grid.heading)
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=7, columnspacing=0.8)
    return in_small_type(figure)


def zip_plots(replicates: pd.DataFrame, grid: Grid) -> Figure:
    """Draw a zip plot of the intervals of each method, across, in each cell, down."""
    grid, note = _first_rows(grid, _MOST_ROWS)
    fits = _keyed(replicates[(replicates["status"] == "ok") & replicates["lower"].notna()])
    lambdas = {lam: lambda_label(lam) for lam in fits["lambda_a"].dropna().unique()}
    fits = fits.assign(n=fits["n"].astype(str), lambda_a=fits["lambda_a"].map(lambdas).fillna(""))
    by_cell = dict(list(fits.groupby([*_KEYS, "method"], sort=False)))
    methods = _methods_in(fits, len(grid.cells.drop_duplicates(_KEYS[:3])))
    rows = len(grid.cells)
    figure = Figure(figsize=(COLUMN_WIDTH, 1.1 + min(0.9 * rows, 6.0)), layout="constrained")
    axes = figure.subplots()
    for row, cell in enumerate(grid.cells[_KEYS].itertuples(index=False, name=None)):
        found = (by_cell.get((*cell, m), by_cell.get((*cell[:-1], "", m))) for m in methods)
        panels = {
            k: _stacked(panel_rows) for k, panel_rows in enumerate(found) if panel_rows is not None
        }
        # A row has one scale, so that its methods' widths can be compared.
        sizes = [np.quantile(np.abs(ends), 0.99) for ends in panels.values()] or [1]
        reach = min(max(sizes), 2 * np.median(sizes)) or 1
        for column, ends in panels.items():
            _zip(axes, ends / reach, column, row, is_labelled=rows <= 18)
    axes.set(xlim=(-0.5, max(len(methods), 1) - 0.5), ylim=(rows - 0.5, -0.5))
    axes.set_yticks(range(rows), grid.row_labels())
    is_crowded = len(methods) * max(map(len, methods), default=0) > 32
    slant: dict[str, Any] = (
        {"rotation": 40, "ha": "left", "rotation_mode": "anchor"} if is_crowded else {}
    )
    axes.xaxis.tick_top()
    axes.set_xticks(range(len(methods)), methods, **slant)
    about = "Intervals about the true mean, and\ntheir coverage (%). Black ones miss."
    label(
        axes,
        "",
        f"{about if methods else 'No method gives an interval.'}\n{note}".strip(),
        grid.heading,
    )
    axes.spines[:].set_visible(False)
    return in_small_type(figure)


def own_methods(rows: pd.DataFrame) -> list[str]:
    return sorted(set(rows["method"].unique()) - set(METHODS))


def _stacked(fits: pd.DataFrame) -> np.ndarray:
    """Give the intervals' limits about the truth, in the order of their standardised errors."""
    ends = fits[["lower", "upper"]].to_numpy() - fits[["truth"]].to_numpy()
    # By its own limits, so that a skewed interval, or one with no SE, misses exactly when past 1.
    with np.errstate(divide="ignore", invalid="ignore"):
        error = np.abs(ends.sum(axis=1)) / (ends[:, 1] - ends[:, 0])
    return ends[np.argsort(error, kind="stable")]


def _zip(axes: Axes, ends: np.ndarray, column: int, row: int, is_labelled: bool) -> None:
    covers = (ends[:, 0] <= 0) & (ends[:, 1] >= 0)
    shown = slice(None, None, -(-len(covers) // _MOST_ZIP_LINES))
    bottom, height = (row + 0.3, 0.74) if is_labelled else (row + 0.44, 0.88)
    places = bottom - height * (np.arange(len(covers)) + 0.5) / len(covers)
    left, right = column + 0.46 * ends[shown].clip(-1, 1).T
    colours = np.where(covers[shown], "#B4BDC7", "black").tolist()
    axes.hlines(places[shown], left, right, colours, linewidth=0.35)
    axes.vlines(column, bottom, bottom - height, "black", linewidth=0.4)
    axes.hlines(bottom - 0.95 * height, column - 0.46, column + 0.46, "black", "--", linewidth=0.3)
    if is_labelled:
        axes.text(
            column, bottom + 0.02, f"{100 * covers.mean():.0f}", ha="center", va="top", fontsize=5.5
        )


def _keyed(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(**{LEVELS: rows[LEVELS].fillna("") if LEVELS in rows else ""})


def _first_rows(grid: Grid, most: int) -> tuple[Grid, str]:
    note = f"The first {most} of {len(grid.cells)} cells." if len(grid.cells) > most else ""
    return grid._replace(cells=grid.cells[:most]), note


def _reach_of(sizes: pd.Series) -> float:
    """Find how far an axis should go, so that one wild value does not flatten the others."""
    return float(1.2 * min(sizes.quantile(0.98), 4 * sizes.quantile(0.5, interpolation="lower")))


def _methods_in(rows: pd.DataFrame, designs: int) -> list[str]:
    """List the methods, the paper's first, without True if under half the designs have it."""
    counts = rows.drop_duplicates([*_KEYS[:3], "method"])["method"].value_counts(sort=False)
    names = dict.fromkeys([*METHODS, *counts.index])
    return [
        name for name in names if name in counts and (name != "True" or 2 * counts[name] >= designs)
    ]


def _by_method(measures: pd.DataFrame, name: str, grid: Grid, column: str) -> pd.DataFrame:
    """Tabulate one measure by cell and method. One without a λ has the same value at every λ."""
    rows = _keyed(measures[measures["measure"] == name])
    found = rows.set_index([*_KEYS, "method"])[column].to_dict()
    cells = list(grid.cells[_KEYS].itertuples(index=False, name=None))
    return pd.DataFrame(
        {
            method: [
                found.get((*cell, method), found.get((*cell[:-1], "", method), np.nan))
                for cell in cells
            ]
            for method in _methods_in(rows, len(rows.drop_duplicates(_KEYS[:3])))
        }
    )


def sweep(measures: pd.DataFrame) -> Figure:
    """Draw each measure of one table against the factor that has the most levels.

    Each combination of the other factors and n has a row of panels.
    """
    factors = factors_in(measures)
    along = max(factors, key=lambda factor: measures[factor].nunique())
    others = [*(factor for factor in factors if factor != along), "n"]
    found = set(measures.dropna(subset="value")["measure"])
    names = [name for name in (*_SIZES, *_SHARES) if name in found] or ["bias"]
    groups = list(measures.groupby(others, sort=False))
    rows = min(len(groups), _MOST_PANEL_ROWS)
    figure = Figure(figsize=(width := max(2.3 * len(names) + 0.8, 5.8), height := 1.7 + 1.8 * rows))
    # Margins in inches, since solving for them takes longer than a quick study's simulations.
    left = 0.85 + 0.17 * len(others)
    figure.subplots_adjust(
        left / width, 1.2 / height, 1 - 0.45 / width, 1 - 0.6 / height, 0.42, 0.15
    )
    panels = figure.subplots(rows, len(names), squeeze=False, sharex=True, sharey="col")
    for row, (levels, group) in zip(panels, groups, strict=False):
        for axes, name in zip(row, names, strict=True):
            _draw(axes, group[group["measure"] == name], along, measures)
            if name in _REFERENCES:
                level, text = _REFERENCES[name]
                axes.axhline(level, color="black", linewidth=0.5, zorder=0)
                axes.annotate(
                    text, (1, level), xycoords=("axes fraction", "data"), va="center", fontsize=8
                )
            heading = HEADINGS[name]
            label(axes, heading if axes in panels[0] else "", along if axes in panels[-1] else "")
        where = (
            f"{key} = {lambda_text(level_text(level))}"
            for key, level in zip(others, levels, strict=True)
        )
        row[0].set_ylabel("\n".join(where))
    for axes, name in zip(panels[0], names, strict=True):
        if name in _SIZES:
            size = "rmse" if name == "bias" else name
            _spread_out(axes, measures.loc[measures["measure"] == size, "value"])
        if name in ("rmse", "ciw"):
            axes.set_ylim(bottom=0)
    if len(groups) > rows:
        figure.suptitle(
            f"The first {rows} of {len(groups)} combinations; the table has them all", y=1
        )
    legend_below(figure, panels.flat, columns=4, place="lower center")
    return figure


def _draw(axes: Axes, values: pd.DataFrame, along: str, measures: pd.DataFrame) -> None:
    lambdas = [lam for lam in measures["lambda_a"].unique() if lam]
    is_numeric = pd.api.types.is_numeric_dtype(values[along])
    if is_numeric and not np.isfinite(levels := np.unique(measures[along])).all():
        # No scale reaches ∞, so the levels stand evenly, in their order.
        axes.set_xticks(range(len(levels)), [lambda_text(level_text(v)) for v in levels.tolist()])
        values = values.assign(**{along: np.searchsorted(levels, values[along])})
    lines = values.dropna(subset="value").groupby(["method", "lambda_a"], sort=False)
    for (method, lam), line in lines:
        line = line.sort_values(along) if is_numeric else line
        axes.errorbar(
            line[along],
            line["value"],
            1.96 * line["mcse"],
            markersize=4,
            linewidth=1 if is_numeric else 0,
            elinewidth=1,
            linestyle=_LINES[lambdas.index(lam) % len(_LINES) if lam else 0],
            label=f"{method}, λ = {lambda_text(lam)}" if lam else method,
            **style_of(method, own_methods(measures)),
        )


def _spread_out(axes: Axes, sizes: pd.Series) -> None:
    """Use a logarithmic axis where one wild cell would flatten the others."""
    sizes = sizes[sizes > 0]
    if sizes.max() > _WIDE_RANGE * sizes.min():
        axes.set_yscale("symlog", linthresh=sizes.min())
        axes.yaxis.get_major_locator().set_params(numticks=6)  # type: ignore[call-arg]
