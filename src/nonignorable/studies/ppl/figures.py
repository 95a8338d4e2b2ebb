"""The figure of how often each criterion picks each model."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nonignorable.presentation.plotting import WIDTH, label, legend_below, literal, style_of
from nonignorable.studies.factors import LEVELS
from nonignorable.studies.ppl.design import MODELS


def picks(measures: pd.DataFrame) -> Figure:
    """Draw a panel for each truth and n, with every model's share under each criterion."""
    shares = measures.query("measure == 'picked'")
    settings = list(
        shares.assign(levels=shares.get(LEVELS, "")).groupby(["truth", LEVELS, "n"], sort=False)
    )
    # For this measure, the column "summary" holds the name of the criterion.
    criteria, models = (list(shares[key].unique()) for key in ("summary", "model"))
    own = [model for model in models if model not in MODELS]
    columns = min(shares["n"].nunique(), 3) if LEVELS not in shares else min(len(settings), 2)
    rows = math.ceil(len(settings) / columns)
    height = 0.8 + rows * (0.6 + len(criteria) * (0.1 + 0.05 * len(models)))
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False, sharex=True, sharey=True).flat)
    for axes in panels[len(settings) :]:
        axes.set_visible(False)
    for axes, ((truth, levels, n), setting) in zip(panels, settings, strict=False):
        for model, of_model in setting.groupby("model", sort=False):
            offset = 0.7 * ((models.index(model) + 0.5) / len(models) - 0.5)
            axes.errorbar(
                100 * of_model["value"],
                of_model["summary"].map(criteria.index) + offset,
                xerr=100 * 1.96 * of_model["mcse"],
                linestyle="",
                markersize=4,
                label=literal(model),
                **style_of(model, own),
            )
        axes.hlines(np.arange(1, len(criteria)) - 0.5, -5, 105, color="#E3E7EC", linewidth=0.8)
        axes.set(xlim=(-5, 105), ylim=(len(criteria) - 0.5, -0.5), xticks=[0, 50, 100])
        axes.set_yticks(
            range(len(criteria)), [literal(name.removesuffix(" as printed")) for name in criteria]
        )
        is_last = axes in panels[len(settings) - columns :]
        label(
            axes,
            f"{truth}, n = {n}\n{levels.replace('=', ' = ')}".strip(),
            "Picked (%)" if is_last else "",
        )
    if shares["value"].isna().all():
        figure.suptitle("No contest: no data set has two models to choose from")
    legend_below(figure, panels, columns=min(len(models), 4))
    return figure
