"""A design of the PPMA study as data."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from nonignorable.errors import InputError
from nonignorable.names import unaliased
from nonignorable.studies.factors import LEVELS, Level, stream_name

#: Coefficients by term: "intercept", a variable, or a product such as "Z1*Z2".
Terms = dict[str, float]
#: The paper's methods, in the order of the supplement's rows.
METHODS = ("CC", "True", "S-PPMA", "PPMA-ML", "PPMA-BAYES")
#: Our name for each method that the supplement's tables label otherwise than its text does.
ALIASES = {"S-BNPM": "S-PPMA", "BNPM-ML": "PPMA-ML", "BNPM-BAYES": "PPMA-BAYES"}
#: These are in the shard of every λ, with the same rows.
LAMBDA_FREE = METHODS[:2]
PAPER_REPLICATIONS = 1000
#: Each further number that a method returns has a measure too, such as `mean_selection`.
MEASURES = ["bias", "rmse", "ciw", "coverage", "empirical_se", "model_se", "model_se_error"]
MEASURES += ["bias_eliminated_coverage", "rejection"]
#: The columns of the study's rows, which no factor or diagnostic can be named after.
RESERVED_COLUMNS = {
    *("replicate", "method", "estimate", "se", "lower", "upper", "p_value", "truth", "status"),
    *("scenario", "mechanism", "n", "lambda_a", "seed", "generator", LEVELS),
}


@dataclass(frozen=True)
class Effort:
    """The settings that say how much each method simulates, and how smooth the spline is."""

    bootstrap_samples: int
    posterior_draws: int
    burn_in: int
    thin: int
    imputations: int
    knots: int
    spline_prior: float
    #: The quantile of t with n − 1 degrees of freedom, for 95% intervals.
    t_quantile: float


@dataclass(frozen=True)
class Design:
    """A scenario with one of its missingness mechanisms. config/README.md explains the
    fields.
    """

    scenario: str
    mechanism: str
    #: A number, or the name of a function in the file of `code` that gives it.
    true_mean: float | str
    #: The `file`, `function`, `options` and `levels` that draw the data, in place of the next seven
    #: fields.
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
    def levels(self) -> dict[str, Level]:
        """Return the level of each factor that the scenario varies."""
        return (self.code or {}).get("levels", {})

    @property
    def full_name(self) -> str:
        """Return the name with any levels, by which random streams are keyed."""
        return stream_name(self.name, self.levels)

    def at(self, levels: dict[str, Level]) -> "Design":
        """Return the design at one combination of levels."""
        return replace(self, code=(self.code or {}) | {"levels": levels}) if levels else self

    @property
    def proxy_terms(self) -> list[str]:
        return [self.proxy] if self.proxy else [t for t in self.outcome if t != "intercept"]


def papers_methods(design: Design) -> list[str]:
    return [method for method in METHODS if method != "True" or design.true_method]


def reference_among(methods: Sequence[str], reference: str) -> str:
    """Find the method that the others are paired with. Without S-PPMA, the default is the first."""
    wanted = unaliased(reference, ALIASES, methods).lower()
    for method in methods:
        if method.lower() == wanted:
            return method
    if reference == "S-PPMA":
        return methods[0]
    raise InputError(f"ppma.reference: {reference} is not among the methods: {', '.join(methods)}.")


def design_name(scenario: str, mechanism: str) -> str:
    return scenario + mechanism if scenario.isdigit() else f"{scenario}-{mechanism}"


def table_name(scenario: str, mechanism: str) -> str:
    return design_name(scenario, mechanism.lower())


def is_published(table: str) -> bool:
    """Say whether the supplement has a table of this name."""
    return re.fullmatch("[12][a-c]|[3-6][a-e]", table) is not None


def lambda_label(lam: float) -> str:
    """Spell λ as paths and keys do, or return "" for a method that has none."""
    return "" if math.isnan(lam) else repr(float(lam)).removesuffix(".0")


def factors_of(term: str) -> list[str]:
    return [factor.strip() for factor in term.split("*")]
