"""Drawing and saving every figure of a run."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from nonignorable.plotting import save
from nonignorable.report import agreement_figures, ppl_figures, ppma_figures
from nonignorable.report.contents import figure_names
from nonignorable.studies.plan import Plan


def save_figures(plan: Plan, comparisons: Mapping[str, pd.DataFrame]) -> None:
    for name in figure_names(plan):
        figure = _draw(name, plan, comparisons)
        save(figure, plan.results / "figures" / f"{name}.png")
        # The layout is settled, and solving it again would double the time.
        figure.set_layout_engine("none")
        save(figure, plan.results / "figures" / f"{name}.pdf")


def _draw(name: str, plan: Plan, comparisons: Mapping[str, pd.DataFrame]) -> Figure:
    match name:
        case "z-scores":
            return agreement_figures.z_scores(comparisons)
        case "reproduced-against-published":
            return agreement_figures.against_published(comparisons)
        case "nested-loop":
            return ppma_figures.nested_loop(plan, comparisons["ppma"])
        case "coverage":
            return ppma_figures.coverage(plan, comparisons["ppma"])
        case "picks":
            return ppl_figures.picks(plan)
    return ppma_figures.zip_plots(plan, int(name.removeprefix("zip-n")))
