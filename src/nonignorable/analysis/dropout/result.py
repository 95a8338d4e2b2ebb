"""The result of `compare_dropout_models`, and how it is printed."""

import math
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nonignorable.analysis import text
from nonignorable.analysis.checks import chosen
from nonignorable.analysis.dropout.fitting import (
    MIXTURES,
    UNRANKED,
    Estimand,
    FittedModel,
    arm_means,
    contrasts,
)
from nonignorable.analysis.dropout.trial import TrialByArm, small_pattern_notes
from nonignorable.analysis.text import Printable, marks
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.criteria import pointwise_log_likelihood
from nonignorable.estimators.dropout.patterns import pattern_counts
from nonignorable.estimators.dropout.regressions import Priors
from nonignorable.estimators.dropout.sampling import CHAINS
from nonignorable.estimators.interval import Estimate
from nonignorable.names import listed
from nonignorable.presentation.typeset import aligned

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_INTERVAL = list(Estimate._fields)
_TIPPING = ["tipping_delta", "tipping_delta_mcse"]
_MOST_LOG_LIKELIHOODS = 100_000_000


class DropoutResult(Printable):
    """The models of a trial, ranked by DIC, and the treatment effect under each.

    Printing it gives the same tables as the command `nonignorable dropout`.
    """

    def __init__(
        self,
        trial: TrialByArm,
        fitted: dict[str, FittedModel],
        estimand: Estimand,
        priors: Priors,
        k: float,
    ) -> None:
        self._trial, self._estimand, self._priors, self._k = trial, estimand, priors, k
        ranked = sorted(set(fitted) - {UNRANKED}, key=lambda name: fitted[name].dic)
        self._fitted = {name: fitted[name] for name in ranked} | fitted
        self._contenders = [name for name in ranked if not fitted[name].flag]
        self._rivals = [name for name in self._contenders[1:] if self._is_close(name)]

    @property
    def visits(self) -> list[str]:
        """Return the names of the visits, in the order used."""
        return self._trial.visit_names

    @property
    def best(self) -> str | None:
        """Return the unflagged model with the least DIC, or None if another is too close to it."""
        return self._contenders[0] if len(self._contenders) > 1 and not self._rivals else None

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """Return each model's DIC, its difference from the least, the losses and the diagnostics.

        "selection-mnar" comes last, and is not `ranked`.
        """
        rows = []
        for name, model in self._fitted.items():
            difference, se = (math.nan, math.nan) if name == UNRANKED else self._behind_first(name)
            row = {
                "model": name,
                "deviance": model.deviance.mean,
                "p_d": model.deviance.p_d_plug_in,
                "dic": model.dic,
                "dic_difference": difference,
                "dic_difference_se": se,
            }
            for summary, loss in model.losses.items():
                parts = {**loss._asdict(), "loss": loss.criterion(self._k)}
                row |= {f"{part}_{summary.lower()}": value for part, value in parts.items()}
            misfit = self._trial.is_skewed
            row |= model.convergence._asdict()
            row |= {
                "draws": len(model.deviance.draws),
                "p_d_definition": "plug-in",
                "best": name == self.best,
                "flag": marks({model.flag: bool(model.flag), "misfit": misfit}),
                "ranked": name != UNRANKED,
                "misfit": misfit,
            }
            rows.append(row)
        return pd.DataFrame(rows)

    @cached_property
    def means(self) -> pd.DataFrame:
        """Return each arm's mean at the last visit under each model.

        The columns are model, arm, estimate, se, lower and upper.
        """
        estimand = self._estimand
        rows = [
            (name, arm, *mean.interval(estimand.delta, estimand.level))
            for name, model in self._fitted.items()
            for arm, mean in zip(self._trial.arm_names, model.means, strict=True)
        ]
        return pd.DataFrame(rows, columns=["model", "arm", *_INTERVAL])

    @cached_property
    def effects(self) -> pd.DataFrame:
        """Return each contrast with the reference arm at the last visit, under each model.

        The columns are model, contrast, estimate, se, lower, upper, tipping_delta (the δ at which
        the interval first includes 0) and tipping_delta_mcse.
        """
        estimand, rows = self._estimand, []
        for name, model in self._fitted.items():
            for arm, effect in contrasts(model.means, estimand).items():
                tipping = effect.tipping_delta(estimand.level, self._priors.units.common_scale)
                error = effect.tipping_error(tipping, estimand.level, model.efficiency)
                interval = effect.interval(estimand.delta, estimand.level)
                rows.append((name, self._contrast(arm), *interval, tipping, error))
        return pd.DataFrame(rows, columns=["model", "contrast", *_INTERVAL, *_TIPPING])

    @property
    def notes(self) -> tuple[str, ...]:
        """Return the notes on the analysis, such as which models cannot be told apart."""
        notes = [
            f"{name} is flagged ({model.flag}; {len(model.deviance.draws):,} draws), so it is "
            "shown as computed and is not declared the best."
            for name, model in self._fitted.items()
            if model.flag
        ]
        if self._rivals:
            notes.append(
                f"No model is best: {listed(self._rivals)} cannot be told apart from "
                f"{self._contenders[0]}, since the difference in DIC is under two standard errors."
            )
        return (*notes, *self._trial.notes, *small_pattern_notes(self._trial))

    def to_frame(self) -> pd.DataFrame:
        """Join the ranking, effects and means into one table, as in the command's CSV.

        It has a row for each model and contrast or, with a single arm, for each model. The
        estimates are named after their quantities, as in effect, effect_se, mean and mean_se.
        """
        names, reference = self._trial.arm_names, self._estimand.reference
        means = _named_after("mean", self.means)
        effects = _named_after("effect", self.effects)
        if len(names) == 1:
            outcomes = means.assign(contrast="", **dict.fromkeys(effects.columns[2:], np.nan))
        else:
            of_reference = means["arm"] == names[reference]
            arms = means[~of_reference].drop(columns="model").reset_index(drop=True)
            references = means[of_reference].set_index("model").drop(columns="arm")
            outcomes = effects.join(arms).join(references.add_prefix("reference_"), on="model")
        frame = self.ranking.merge(outcomes, on="model")
        frame["delta"] = np.where(frame["model"].isin(MIXTURES), self._estimand.delta, np.nan)
        losses = [c for c in frame if c.startswith(("gof_", "complexity_", "loss_"))]
        first = [
            "model",
            "contrast",
            "deviance",
            "p_d",
            "dic",
            *losses,
            "effect",
            "effect_lower",
            "effect_upper",
        ]
        return frame[first + [column for column in frame if column not in first]]

    @property
    def subjects(self) -> list[str]:
        """Return the subjects, in the order of the last axis of the posterior's log likelihood."""
        return self._trial.subjects

    def posterior(self, model: str, *, log_likelihood: bool = False) -> dict[str, Floats]:
        """Give the draws in the data's units, as arrays of chain by draw by arm (or by contrast).

        With `log_likelihood`, an entry of that name has the log likelihood of each subject's
        observed record, by chain, draw and subject. ArviZ computes LOO from it.
        """
        (model,) = chosen("model", model, list(self._fitted))
        fit, delta = self._fitted[model].fit, self._estimand.delta
        by_arm = [arm.parameters() for arm in fit.arms]
        draws = {name: [parameters[name] for parameters in by_arm] for name in by_arm[0]}
        means = arm_means(fit, self._estimand)
        draws["final_mean"] = [mean.draws(delta) for mean in means]
        draws["effect"] = [
            effect.draws(delta) for effect in contrasts(means, self._estimand).values()
        ]
        named = {k: np.transpose(v).reshape(CHAINS, -1, len(v)) for k, v in draws.items() if v}
        if log_likelihood:
            if len(self.subjects) * len(means[0].draws(delta)) > _MOST_LOG_LIKELIHOODS:
                raise InputError(
                    "The log likelihood of every subject and draw would take over 800 MB. Fit "
                    "with fewer draws."
                )
            pointwise = pointwise_log_likelihood(fit, self._trial.arms)
            named["log_likelihood"] = pointwise.T.reshape(CHAINS, -1, len(pointwise))
        return named

    def plot(self, summary: str = "T3") -> "Figure":
        """Draw the observed means by dropout pattern, a predictive check, and the effect against δ.

        `summary` is the one of "T1" to "T4" whose predicted and observed distributions are
        compared.
        """
        from nonignorable.analysis.dropout.plots import plot_dropout

        (summary,) = chosen("summary", summary, ("t1", "t2", "t3", "t4"))
        return plot_dropout(self._trial, self._fitted, self._estimand, summary.upper())

    def _behind_first(self, name: str) -> tuple[float, float]:
        """Return a model's difference in DIC from the first, and its standard error
        over subjects.
        """
        model = self._fitted[name]
        first = self._fitted[next(iter(self._contenders or self._fitted))]
        differences = model.dic_by_subject - first.dic_by_subject
        return model.dic - first.dic, differences.std(ddof=1) * math.sqrt(len(differences))

    def _is_close(self, name: str) -> bool:
        difference, se = self._behind_first(name)
        return difference < 2 * se

    def _contrast(self, arm: int) -> str:
        return f"{self._trial.arm_names[arm]} - {self._trial.arm_names[self._estimand.reference]}"

    def _paragraphs(self) -> list[str]:
        tables = (self.ranking, self.means, self.effects)
        return describe(self._trial, self._estimand, self._priors, self._k, tables)


def _named_after(quantity: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Rename an interval's columns after its quantity, as in `mean` and `mean_se`."""
    names = {column: f"{quantity}_{column}" for column in _INTERVAL}
    return frame.rename(columns=names | {"estimate": quantity})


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
    by_arm = [model for model in models if model != "mixture-shared" and len(trial.arms) > 1]
    lines = [f"{', '.join(by_arm)}: fitted to each arm on its own."] if by_arm else []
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
