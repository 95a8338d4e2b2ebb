"""The figure of the DIC and predictive loss study."""

import pandas as pd
from matplotlib.figure import Figure

from nonignorable.plotting import WIDTH, label, style_of


def picks(measures: pd.DataFrame) -> Figure:
    """A panel for each criterion, and in it a line for each true model."""
    shares = measures.query("measure == 'picked'").astype({"n": int})
    sizes = sorted(set(shares["n"]))
    figure = Figure(figsize=(WIDTH, 7.6), layout="constrained")
    panels = list(figure.subplots(4, 2).flat)
    spare = panels.pop(3)
    for axes, (criterion, rows) in zip(panels, shares.groupby("summary", sort=False), strict=True):
        for k, (truth, line) in enumerate(rows.dropna(subset="value").groupby("truth", sort=False)):
            x = [sizes.index(n) + 0.06 * (k - 1) for n in line["n"]]
            axes.errorbar(
                x,
                100 * line["value"],
                196 * line["mcse"],
                markersize=5,
                label=f"{truth} is true",
                **style_of(str(truth)),
            )
        axes.set(ylim=(-3, 104), xlim=(-0.4, len(sizes) - 0.6))
        axes.set_xticks(range(len(sizes)), map(str, sizes))
        label(axes, str(criterion))
    figure.supxlabel("Subjects per arm", fontsize=11)
    figure.supylabel("Picks the true model (%)", fontsize=11)
    spare.axis("off")
    spare.legend(*panels[0].get_legend_handles_labels(), loc="center", frameon=False)
    if shares["value"].isna().all():
        spare.text(
            0.5,
            0.1,
            "No contest: fit the true\nmodel and at least one other",
            ha="center",
            transform=spare.transAxes,
        )
    return figure
