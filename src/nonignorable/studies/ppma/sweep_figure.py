"""This module draws the figure of a scenario that varies its factors."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nonignorable.presentation.plotting import label, legend_below, style_of
from nonignorable.presentation.typeset import lambda_text
from nonignorable.studies.factors import factors_in, level_text
from nonignorable.studies.layouts import HEADINGS
from nonignorable.studies.ppma.figures import own_methods

_SIZES, _SHARES = ("bias", "rmse", "ciw"), ("coverage", "rejection")
#: A measure's value under a right method and a true null hypothesis, and the label of its line.
_REFERENCES = {"bias": (0, " 0"), "coverage": (0.95, " 0.95"), "rejection": (0.05, " 0.05")}
_MOST_PANEL_ROWS, _WIDE_RANGE = 24, 30
_LINES = ("-", "--", ":", "-.")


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
