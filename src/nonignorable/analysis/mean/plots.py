"""The figure of a sensitivity analysis of a mean or a proportion."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from nonignorable.analysis.mean.assess import Analysis, MeanRow, Request
from nonignorable.analysis.mean.sample import Sample
from nonignorable.estimators.mean.model import ProxyModel
from nonignorable.presentation.plotting import (
    BLUE,
    GREY,
    RED,
    label,
    legend_below,
    literal,
    style_of,
)

_MOST_POINTS = 3000
#: Up to this many nonrespondents are also marked one by one.
_FEW = 100
_ACROSS = 3
_BANDS = ("cc", "bayes-prior")


def plot_mean(
    analyses: Sequence[Analysis],
    model: ProxyModel | None,
    whole: Sample,
    request: Request,
    level: float,
) -> Figure:
    """Draw the estimates against φ for each subgroup, and the outcome against the proxy."""
    across = min(len(analyses), _ACROSS)
    down = -(-len(analyses) // _ACROSS)
    if len(analyses) == 1:
        figure = Figure(figsize=(11 if model else 6, 5), layout="constrained")
        parts = figure.subfigures(1, 2 if model else 1, squeeze=False)[0]
    else:
        heights = [1 + 3 * down, 4.2] if model else [1 + 3 * down]
        figure = Figure(figsize=(max(3.9 * across, 8), sum(heights)), layout="constrained")
        parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    panels = parts[0].subplots(down, across, sharey=True, squeeze=False).ravel()
    for axes, analysis in zip(panels, analyses, strict=False):
        rows = list(filter(request.shows, analysis.rows))
        if request.is_brief:
            rows = [row._replace(method="recommended") if row.recommended else row for row in rows]
        _against_phi(axes, rows, request.threshold)
        sample = analysis.sample
        title = (
            f"Estimates and {100 * level:g}% intervals"
            if sample.group is None
            else sample.group_title
        )
        if sample.is_binary and sample.missing.any():
            title += "\nWorst cases: {:.3f} and {:.3f}".format(*sample.worst_cases)
        label(axes, title)
    for axes in panels[len(analyses) :]:
        axes.remove()
    for axes in panels[::across]:
        axes.set_ylabel(literal(analyses[0].sample.estimand))
    for axes in panels[: len(analyses)][-across:]:
        extreme = "a latent tendency" if analyses[0].sample.is_binary else "the outcome alone"
        axes.set_xlabel(f"φ (0: at random; 1: on {extreme})")
    legend_below(parts[0], panels[: len(analyses)], 3 if across == 1 else 4)
    if model:
        _against_proxy(parts[1], model, whole)
    return figure


def _against_phi(axes: Axes, rows: Sequence[MeanRow], threshold: float | None) -> None:
    methods = list(dict.fromkeys(row.method for row in rows))
    varying = [method for method in methods if method not in _BANDS]
    misfits = []
    for method in methods:
        method_rows = [row for row in rows if row.method == method]
        style = style_of(method)
        if method in _BANDS:
            name = "complete cases" if method == "cc" else "over the prior on φ"
            name += " (unstable)" if method_rows[0].unstable else ""
            axes.axhspan(
                method_rows[0].lower,
                method_rows[0].upper,
                color=style["color"],
                alpha=0.12,
                linewidth=0,
            )
            axes.axhline(method_rows[0].estimate, color=style["color"], linestyle="--", label=name)
            continue
        offset = 0.025 * (varying.index(method) - (len(varying) - 1) / 2)
        places = [row.phi + offset for row in method_rows]
        axes.plot(places, [row.estimate for row in method_rows], label=method, linewidth=1, **style)
        for place, row in zip(places, method_rows, strict=True):
            line = ":" if row.unstable else "-"
            axes.vlines(place, row.lower, row.upper, color=style["color"], linestyle=line)
            if row.unstable:
                axes.plot(place, row.estimate, markerfacecolor="white", **style)
            if row.misfit:
                misfits.append((place, row.upper))
    if misfits:
        axes.plot(*np.transpose(misfits), "kx", markersize=5, label="model does not fit")
    if any(row.unstable for row in rows):
        axes.plot([], [], "ko:", markerfacecolor="white", label="unstable")
    if threshold is not None:
        axes.axhline(threshold, color="black", linewidth=0.8, label="threshold")
    axes.set_xlim(-0.07, 1.07)


def _against_proxy(figure: SubFigure, model: ProxyModel, sample: Sample) -> None:
    axes, spread = figure.subplots(2, sharex=True, height_ratios=[3, 1.2])
    data = model.data
    r, weights = data.respondents, data.weights
    proxy = data.in_units(model.x)
    grid = np.linspace(model.x.min(), model.x.max(), 200)
    curves = data.in_units(model.curves(grid))
    lower, middle, upper = np.quantile(curves, [0.025, 0.5, 0.975], axis=0)
    if sample.is_binary:
        tenth = np.searchsorted(np.quantile(proxy[:r], np.linspace(0.1, 0.9, 9)), proxy[:r])
        totals = [np.bincount(tenth, weights[:r] * values[:r]) for values in (proxy, data.y)]
        sizes = np.bincount(tenth, weights[:r])
        means = (total[sizes > 0] / sizes[sizes > 0] for total in totals)
        axes.scatter(*means, 20, GREY, label="respondents, by tenths")
    else:
        shown = slice(0, r, -(-r // _MOST_POINTS))
        axes.scatter(proxy[shown], data.in_units(data.y[shown]), 8, GREY, alpha=0.4, linewidths=0)
        axes.fill_between(data.in_units(grid), lower, upper, color=BLUE, alpha=0.2, linewidth=0)
    curve = "probit" if sample.is_binary else "spline, 95% band"
    axes.plot(data.in_units(grid), middle, color=BLUE, label=curve)
    label(
        axes,
        "Respondents' outcome against the proxy",
        y=sample.estimand if sample.is_binary else sample.outcome_name,
    )

    # Each group's shares add up to 1, so that a small one can be seen.
    bins = np.histogram_bin_edges(proxy, 30).tolist()
    shares = weights[:r] / weights[:r].sum()
    spread.hist(proxy[:r], bins, weights=shares, color=GREY, alpha=0.4, label="respondents")
    if model.in_population:
        place = data.in_units(data.moments.nonrespondents.mean @ model.slopes)
        spread.axvline(float(place), color=RED, label="population mean")
    else:
        shares = weights[r:] / weights[r:].sum()
        name = f"{len(proxy) - r:,} nonrespondents"
        spread.hist(proxy[r:], bins, weights=shares, histtype="step", color=RED, label=name)
        if len(proxy) - r <= _FEW:
            foot = axes.get_xaxis_transform()
            axes.plot(proxy[r:], np.full(len(proxy) - r, 0.02), "|", color=RED, transform=foot)
    scale = "on the probit scale, centred" if sample.is_binary else "scaled to the outcome's SD"
    label(spread, x=f"Proxy, {scale}", y="Share")
    legend_below(figure, [axes, spread], 2 if sample.is_binary else 3)
