"""Figures of a sensitivity analysis of a mean."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nonignorable.analysis.mean.assess import MeanRow
from nonignorable.analysis.mean.model import ProxyModel
from nonignorable.plotting import GREY, RED, label, style_of

_MOST_POINTS = 3000


def plot_mean(
    rows: Sequence[MeanRow], model: ProxyModel | None, outcome: str, threshold: float | None
) -> Figure:
    figure = Figure(figsize=(11 if model else 6, 4.8), layout="constrained")
    layout = [["phi", "proxy"], ["phi", "spread"]] if model else [["phi"], ["phi"]]
    panels = figure.subplot_mosaic(layout, height_ratios=[3, 1])  # type: ignore[arg-type]
    _against_phi(panels["phi"], rows, outcome, threshold)
    if model:
        _against_proxy(panels["proxy"], panels["spread"], model, outcome)
    return figure


def _against_phi(
    axes: Axes, rows: Sequence[MeanRow], outcome: str, threshold: float | None
) -> None:
    methods = list(dict.fromkeys(row.method for row in rows))
    varying = [method for method in methods if method not in ("cc", "bayes-prior")]
    for method in methods:
        own = np.array([(r.phi, r.estimate, r.lower, r.upper) for r in rows if r.method == method])
        phi, estimate, lower, upper = own.T
        style = style_of(method)
        if method in varying:
            offset = 0.015 * (varying.index(method) - (len(varying) - 1) / 2)
            axes.vlines(phi + offset, lower, upper, color=style["color"])
            axes.plot(phi + offset, estimate, label=method, linewidth=1, **style)
        else:
            axes.axhspan(lower[0], upper[0], color=style["color"], alpha=0.12, linewidth=0)
            axes.axhline(estimate[0], color=style["color"], linestyle="--", label=method)
    if threshold is not None:
        axes.axhline(threshold, color="black", linestyle=":", label="threshold")
    label(
        axes,
        "Estimate and interval",
        "φ (0: missing at random; 1: on the outcome alone)",
        f"Mean of {outcome}",
    )
    axes.legend(frameon=False)


def _against_proxy(axes: Axes, spread: Axes, model: ProxyModel, outcome: str) -> None:
    standard = model.z @ model.slopes
    proxy, r = model.in_units(standard), model.r
    shown = slice(0, r, -(-r // _MOST_POINTS))
    axes.scatter(
        proxy[shown],
        model.in_units(model.y[shown]),
        8,
        GREY,
        alpha=0.4,
        linewidths=0,
        label="respondents",
    )
    grid = np.linspace(standard.min(), standard.max(), 200)
    lower, middle, upper = np.quantile(
        model.in_units(model.spline_curves(grid)), [0.025, 0.5, 0.975], axis=0
    )
    colour = style_of("spline")["color"]
    axes.fill_between(model.in_units(grid), lower, upper, color=colour, alpha=0.2, linewidth=0)
    axes.plot(model.in_units(grid), middle, color=colour, label="spline, 95% band")
    label(axes, "Outcome against proxy", y=outcome)
    axes.legend(frameon=False)

    spread.sharex(axes)
    bins = np.histogram_bin_edges(proxy, 40).tolist()
    spread.hist(proxy[:r], bins, color=GREY, alpha=0.4, label="respondents")
    if model.in_population:
        spread.axvline(
            float(model.in_units(model.proxy.mean_x_missing)), color=RED, label="population mean"
        )
    else:
        spread.hist(
            proxy[r:], bins, histtype="step", color=RED, linewidth=1.5, label="nonrespondents"
        )
    label(spread, x="Proxy, scaled to the outcome", y="Count")
    spread.legend(frameon=False, fontsize=8)
