"""This module prints a comparison of dropout models as plain text."""

import pandas as pd

from nonignorable.analysis import text
from nonignorable.analysis.dropout.effects import Estimand
from nonignorable.analysis.dropout.fitting import MIXTURES
from nonignorable.analysis.dropout.trial import TrialByArm
from nonignorable.estimators.dropout.patterns import pattern_counts
from nonignorable.estimators.dropout.priors import Priors
from nonignorable.names import listed
from nonignorable.presentation.typeset import aligned


def describe(
    trial: TrialByArm,
    estimand: Estimand,
    priors: Priors,
    k: float,
    tables: tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame],
) -> list[str]:
    """Return the paragraphs of the printed result, from its ranking, means and effects."""
    ranking, means, effects = tables
    return [
        text.by_last_visit(trial.arm_names, trial.visit_names, map(pattern_counts, trial.arms)),
        _ranking(ranking, k),
        _estimates(trial, estimand, means, effects),
        _assumptions(trial, estimand, priors, list(ranking["model"])),
    ]


def _ranking(ranking: pd.DataFrame, k: float) -> str:
    criteria = ["deviance", "p_d", "dic", "dic_difference", "dic_difference_se"]
    losses = [column for column in ranking if column.startswith("loss_")]
    rounded = {loss: text.formatter_for(ranking[loss] / 10) for loss in losses}
    rows = [
        [
            row["model"],
            *(text.fixed(row[column], 1) for column in criteria),
            *(rounded[loss](row[loss]) for loss in losses),
            text.fixed(row["ess"], 0),
            text.fixed(row["r_hat"], 3),
            text.marks({"best": row["best"], row["flag"]: bool(row["flag"])}),
        ]
        for row in ranking.to_dict("records")
    ]
    header = ["model", *criteria[:3], "diff", "se", *losses, "ess", "r_hat", ""]
    title = (
        f"Models by DIC, with plug-in pD. The losses (k = {k:g}) are a diagnostic, not a ranking"
    )
    lines = aligned(header, rows).split("\n")
    if not ranking["ranked"].all():
        lines.insert(
            -1, "Not ranked, since its DIC can mistake skewness for dropout not at random:"
        )
    return "\n".join([title, *lines])


def _estimates(
    trial: TrialByArm, estimand: Estimand, means: pd.DataFrame, effects: pd.DataFrame
) -> str:
    rounded = text.formatter_for(means["se"])
    rows = []
    for model, arms in means.groupby("model", sort=False):
        block = [[arm, *map(rounded, values), ""] for _, arm, *values in arms.to_numpy()]
        for _, contrast, *values, tipping, error in effects[effects["model"] == model].to_numpy():
            shown = (
                text.stable_digits(tipping, error) if model in MIXTURES and estimand.shifted else ""
            )
            block.append([contrast, *map(rounded, values), shown])
        rows += [
            ["" if k else str(model), *row, text.marks({"misfit": trial.is_skewed})]
            for k, row in enumerate(block)
        ]
    title = (
        f"Mean {'change ' if trial.is_change else ''}at {trial.visit_names[-1]}, "
        f"{100 * estimand.level:g}% intervals"
    )
    if estimand.baseline_mean is not None:
        title += (
            f", at the overall mean of {trial.visit_names[0]} ({rounded(estimand.baseline_mean)})"
        )
    header = ["model", "arm or contrast", "estimate", "se", "lower", "upper", "tipping_delta", ""]
    return f"{title}\n{aligned(header, rows, labels=2)}"


def _assumptions(trial: TrialByArm, estimand: Estimand, priors: Priors, models: list[str]) -> str:
    mixtures = [model for model in models if model in MIXTURES]
    shifted = listed(trial.arm_names[arm] for arm in estimand.shifted) or "no arm"
    lines = ["Every model is fitted to each arm on its own."] if len(trial.arms) > 1 else []
    if "selection-mar" in models:
        lines.append(
            "selection-mar: dropout depends on the last observed outcome, not on later ones."
        )
    if "selection-mnar" in models:
        lines.append(
            f"selection-mnar: one SD ({priors.units.common_scale:.3g}) of the first missing "
            "outcome adds to the log odds of dropout an amount with a normal prior of mean "
            f"{priors.unseen_mean:g} and SD {priors.unseen_sd:g}."
        )
    if mixtures:
        lines.append(
            f"{', '.join(mixtures)}: missing visits follow the regressions of those still observed "
            f"(MAR), plus δ = {estimand.delta:g} in {shifted}, not carried forward. tipping_delta "
            "is the δ nearest 0 at which the effect's interval includes zero."
        )
    title = "Assumptions about the missing outcomes, which no criterion of fit can test"
    return "\n".join([title, *(text.wrapped(line, "- ") for line in lines)])
