"""A design of the PPMA study, as data."""

import math
from dataclasses import dataclass, field
from typing import Any

#: Coefficients by term: "intercept", a variable, or a product such as "Z1*Z2".
Terms = dict[str, float]
#: In the order of the supplement's rows.
METHODS = ("CC", "True", "S-PPMA", "PPMA-ML", "PPMA-BAYES")
#: These are in the shard of every λ, with the same rows.
LAMBDA_FREE = METHODS[:2]
PAPER_REPLICATIONS = 1000


@dataclass(frozen=True)
class Effort:
    """How much each method simulates, and how smooth the spline is."""

    bootstrap_samples: int
    posterior_draws: int
    burn_in: int
    thin: int
    imputations: int
    knots: int
    spline_prior: float
    #: Of t with n − 1 degrees of freedom, for 95% intervals.
    t_quantile: float


@dataclass(frozen=True)
class Design:
    """A scenario with one of its missingness mechanisms. config/README.md explains the fields."""

    scenario: str
    mechanism: str
    true_mean: float
    #: The `file`, `function` and `options` that draw the data, in place of the next seven fields.
    code: dict[str, Any] | None = None
    covariates: dict[str, dict[str, Any]] = field(default_factory=dict)
    outcome: Terms = field(default_factory=dict)
    outcome_sd: float = 1.0
    missingness: Terms = field(default_factory=dict)
    link: str = "logit"
    scale: float = 1.0
    nonrespondent_shift: dict[str, float] = field(default_factory=dict)
    proxy: str | None = None
    cc_divisor: str = "r"
    bootstrap_slope: str = "recomputed"
    true_method: str | None = None

    @property
    def name(self) -> str:
        return design_name(self.scenario, self.mechanism)

    @property
    def proxy_terms(self) -> list[str]:
        return [self.proxy] if self.proxy else [t for t in self.outcome if t != "intercept"]


def design_name(scenario: str, mechanism: str) -> str:
    return scenario + mechanism if scenario.isdigit() else f"{scenario}-{mechanism}"


def table_name(scenario: str, mechanism: str) -> str:
    return design_name(scenario, mechanism.lower())


def lambda_label(lam: float) -> str:
    """λ as paths and keys spell it; empty for a method that has none."""
    return "" if math.isnan(lam) else repr(float(lam)).removesuffix(".0")


def factors_of(term: str) -> list[str]:
    return [factor.strip() for factor in term.split("*")]
