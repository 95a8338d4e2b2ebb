"""A design of the PPMA study, as data."""

from dataclasses import dataclass, field
from typing import Any

#: Coefficients by term: "intercept", a variable, or a product such as "Z1*Z2".
Terms = dict[str, float]


@dataclass(frozen=True)
class Design:
    """A scenario with one of its missingness mechanisms. scenarios.yaml explains the fields."""

    scenario: str
    mechanism: str
    covariates: dict[str, dict[str, Any]]
    outcome: Terms
    outcome_sd: float
    missingness: Terms
    true_mean: float
    link: str = "logit"
    scale: float = 1.0
    nonrespondent_shift: dict[str, float] = field(default_factory=dict)
    proxy: str | None = None
    cc_divisor: str = "r"
    bootstrap_slope: str = "recomputed"
    true_method: str | None = None

    @property
    def name(self) -> str:
        separator = "" if self.scenario.isdigit() else "-"
        return f"{self.scenario}{separator}{self.mechanism}"


def factors_of(term: str) -> list[str]:
    return [factor.strip() for factor in term.split("*")]
