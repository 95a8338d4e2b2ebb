"""The result of a model comparison for a trial with dropout."""

import math
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nonignorable.analysis.dropout.checks import small_pattern_notes
from nonignorable.analysis.dropout.effects import Estimand, arm_means, effects
from nonignorable.analysis.dropout.fitting import FittedModel
from nonignorable.analysis.dropout.printing import describe
from nonignorable.analysis.dropout.trial import Trial
from nonignorable.analysis.options import chosen
from nonignorable.arrays import Floats
from nonignorable.estimators.dropout.metropolis import CHAINS
from nonignorable.estimators.dropout.priors import Priors
from nonignorable.names import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EFFECT = ["effect", "effect_se", "effect_lower", "effect_upper", "tipping_delta"]


class DropoutResult:
    """Models ranked by DIC, and the treatment effect under each."""

    def __init__(
        self,
        trial: Trial,
        fitted: dict[str, FittedModel],
        estimand: Estimand,
        priors: Priors,
        k: float,
    ) -> None:
        self._trial, self._estimand, self._priors, self._k = trial, estimand, priors, k
        self._fitted = dict(sorted(fitted.items(), key=lambda item: item[1].dic))

    @property
    def visits(self) -> list[str]:
        """In the order used."""
        return self._trial.visit_names

    @property
    def best(self) -> str | None:
        """The model with the least DIC among those that are not flagged."""
        return next((name for name, model in self._fitted.items() if not model.flag), None)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """A row for each model: DIC, its difference from the best, the losses and diagnostics."""
        best = self._fitted[self.best or next(iter(self._fitted))]
        rows = []
        for name, model in self._fitted.items():
            differences = model.dic_by_subject - best.dic_by_subject
            row = {
                "model": name,
                "deviance": model.deviance.mean,
                "p_d": model.deviance.p_d_plug_in,
                "dic": model.dic,
                "dic_difference": model.dic - best.dic,
                "dic_difference_se": differences.std(ddof=1) * math.sqrt(len(differences)),
            }
            for summary, loss in model.losses.items():
                parts = {**loss._asdict(), "loss": loss.criterion(self._k)}
                row |= {f"{part}_{summary.lower()}": value for part, value in parts.items()}
            row |= {**model.convergence._asdict(), "draws": len(model.deviance.draws)}
            rows.append(
                row | {"p_d_definition": "plug-in", "best": name == self.best, "flag": model.flag}
            )
        return pd.DataFrame(rows)

    @cached_property
    def means(self) -> pd.DataFrame:
        """A row for each model and arm: the mean at the last visit."""
        estimand = self._estimand
        rows = [
            (name, arm, *mean.interval(estimand.delta, estimand.level))
            for name, model in self._fitted.items()
            for arm, mean in zip(self._trial.arm_names, arm_means(model.fit, estimand), strict=True)
        ]
        return pd.DataFrame(
            rows, columns=["model", "arm", "mean", "mean_se", "mean_lower", "mean_upper"]
        )

    @cached_property
    def effects(self) -> pd.DataFrame:
        """A row for each model and contrast, with the δ at which the interval first includes 0."""
        estimand, scale = self._estimand, self._priors.units.common_scale
        rows = [
            (
                name,
                self._contrast(arm),
                *effect.interval(estimand.delta, estimand.level),
                effect.tipping_delta(estimand.level, scale),
            )
            for name, model in self._fitted.items()
            for arm, effect in effects(model.fit, estimand).items()
        ]
        return pd.DataFrame(rows, columns=["model", "contrast", *_EFFECT])

    @property
    def notes(self) -> tuple[str, ...]:
        """What the reader should know, such as which models cannot be told apart."""
        notes = [
            f"{name} is flagged ({model.flag}; {len(model.deviance.draws):,} draws), so it is "
            "shown as computed and is not declared the best."
            for name, model in self._fitted.items()
            if model.flag
        ]
        rivals = self.ranking.query(
            "not best and flag == '' and dic_difference < 2 * dic_difference_se"
        )
        if len(rivals):
            notes.append(
                f"{listed(rivals['model'])} cannot be told apart from {self.best}: the difference "
                "in DIC is under two standard errors."
            )
        return (*notes, *self._trial.notes, *small_pattern_notes(self._trial))

    def to_frame(self) -> pd.DataFrame:
        """A row for each model and contrast; with a single arm, for each model."""
        names, reference = self._trial.arm_names, self._estimand.reference
        of_reference = self.means["arm"] == names[reference]
        if len(names) == 1:
            outcomes = self.means.assign(contrast="", **dict.fromkeys(_EFFECT, np.nan))
        else:
            arms = self.means[~of_reference].drop(columns="model").reset_index(drop=True)
            references = self.means[of_reference].set_index("model").drop(columns="arm")
            outcomes = self.effects.join(arms).join(references.add_prefix("reference_"), on="model")
        frame = self.ranking.merge(outcomes, on="model")
        frame["delta"] = np.where(
            frame["model"].str.startswith("mixture"), self._estimand.delta, np.nan
        )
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

    def posterior(self, model: str) -> dict[str, Floats]:
        """Draws in the data's units, as arrays of chain by draw by arm (or by contrast).

        ArviZ reads them: ``arviz.convert_to_dataset(result.posterior("mixture"))``.
        """
        (model,) = chosen("model", model, list(self._fitted))
        fit, delta = self._fitted[model].fit, self._estimand.delta
        by_arm = [arm.parameters() for arm in fit.arms]
        draws = {name: [parameters[name] for parameters in by_arm] for name in by_arm[0]}
        draws["final_mean"] = [mean.draws(delta) for mean in arm_means(fit, self._estimand)]
        draws["effect"] = [effect.draws(delta) for effect in effects(fit, self._estimand).values()]
        return {k: np.transpose(v).reshape(CHAINS, -1, len(v)) for k, v in draws.items() if v}

    def plot(self, summary: str = "T3") -> "Figure":
        """Means by arm and pattern, predictions of one of T1 to T4, and the effect against δ."""
        from nonignorable.analysis.dropout.plots import plot_dropout

        (summary,) = chosen("summary", summary, ("t1", "t2", "t3", "t4"))
        return plot_dropout(self._trial, self._fitted, self._estimand, summary.upper())

    def _contrast(self, arm: int) -> str:
        return f"{self._trial.arm_names[arm]} - {self._trial.arm_names[self._estimand.reference]}"

    def __repr__(self) -> str:
        tables = (self.ranking, self.means, self.effects)
        return describe(self._trial, self._estimand, self._priors, self._k, tables, self.notes)
