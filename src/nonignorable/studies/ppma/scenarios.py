"""Turning descriptions of scenarios, both the paper's and users', into designs."""

from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from nonignorable.errors import InputError
from nonignorable.estimators.interval import t_quantile
from nonignorable.names import picked, refuse_taken
from nonignorable.presentation.typeset import lambda_text
from nonignorable.studies.factors import check_factors
from nonignorable.studies.ppma.design import (
    METHODS,
    RESERVED_COLUMNS,
    Design,
    Effort,
    factors_of,
    lambda_label,
    table_name,
)
from nonignorable.studies.user_code import check_files

Config = dict[str, Any]
_SCENARIO_KEYS = ("nonrespondent_shift", "proxy", "cc_divisor", "bootstrap_slope")
_CODE_KEYS = ("file", "function", "options", "depends")
_DESCRIPTION_KEYS = ("covariates", "outcome", "mechanisms", "proxy", "nonrespondent_shift")
_MECHANISM_KEYS = ("link", "scale", "true_method")


class Entry(NamedTuple):
    """A design, with what is known of it that does not affect its data."""

    design: Design
    #: The λ under which the methods' assumption is right, if there is one.
    true_lambda: float | None
    description: str
    knots_by_n: dict[int, int]
    #: Whether the supplement prints a formula for it that its table contradicts.
    misprinted: bool
    #: The levels of each factor, in a scenario that varies some.
    vary: dict[str, list[Any]]

    @property
    def table(self) -> str:
        return table_name(self.design.scenario, self.design.mechanism)

    @property
    def title(self) -> str:
        title = f"Scenario {self.design.scenario}"
        # A function is a scenario and its one mechanism.
        title += "" if self.design.code else f", mechanism {self.design.mechanism}"
        if self.true_lambda is not None:
            title += f" (λ_T = {lambda_text(lambda_label(self.true_lambda))})"
        return f"{title}: {self.description.rstrip('.')}" if self.description else title

    def effort(self, n: int, options: Config) -> Effort:
        """Return the methods' settings at this n.

        `options` is the study's part of the configuration.
        """
        sizes, counts = zip(*sorted(self.knots_by_n.items()), strict=True)
        chosen = options | {"knots": options["knots"] or round(np.interp(n, sizes, counts))}
        # Rounded, so that a release of SciPy does not change a recipe.
        chosen["t_quantile"] = round(t_quantile(n - 1), 10)
        return Effort(**{field.name: chosen[field.name] for field in fields(Effort)})


def catalogue(paper: Config, own: Config, printed: bool = False) -> dict[str, Entry]:
    """Check the paper's scenarios and the user's, and return their designs by name."""
    for name, scenario in paper.items():
        _check_scenario(f"ppma-scenarios.yaml.{name}", scenario)
    refuse_taken("ppma.scenarios", own, paper)
    for name, scenario in own.items():
        _check_scenario(f"ppma.scenarios.{name}", scenario)
    check_files("ppma.scenarios", {name: each for name, each in own.items() if "function" in each})
    check_factors("ppma.scenarios", own, RESERVED_COLUMNS.__contains__)
    # A scenario that gives no knots has those of the first.
    knots = {"knots": next(iter(paper.values()))["knots"]}
    entries = (
        _entry(name, knots | scenario, letter, printed)
        for name, scenario in (paper | own).items()
        for letter in scenario.get("mechanisms", "A")
    )
    return {entry.design.name: entry for entry in entries}


def choose(entries: dict[str, Entry], names: list[str] | None) -> list[Entry]:
    """Choose the named designs, or all, in the catalogue's order.

    A scenario's name stands for all its designs.
    """
    spellings = {name: [name, entry.design.scenario] for name, entry in entries.items()}
    return [entries[name] for name in picked("ppma.designs", "design", spellings, names)]


def check_methods(own: Config) -> None:
    refuse_taken("ppma.methods", own, METHODS)
    check_files("ppma.methods", own)


def _entry(name: str, scenario: Config, letter: str, printed: bool) -> Entry:
    mechanism: Any = scenario if "function" in scenario else scenario["mechanisms"][letter]
    if printed:
        mechanism = mechanism | mechanism.get("printed", {})
    true_mean = mechanism.get("true_mean", scenario.get("true_mean"))
    design = Design(
        scenario=name,
        mechanism=letter,
        **_generator(scenario, mechanism),
        true_mean=true_mean if isinstance(true_mean, str) else float(true_mean),
        **{key: scenario[key] for key in _SCENARIO_KEYS if key in scenario},
        **{key: mechanism[key] for key in _MECHANISM_KEYS if key in mechanism},
    )
    return Entry(
        design,
        true_lambda=float(mechanism["lambda"]) if "lambda" in mechanism else None,
        description=scenario.get("description", ""),
        knots_by_n={
            int(n): count for n, count in mechanism.get("knots", scenario["knots"]).items()
        },
        misprinted="printed" in mechanism,
        vary=scenario.get("vary", {}),
    )


def _generator(scenario: Config, mechanism: Config) -> Config:
    if "function" in scenario:
        return {"code": {key: scenario[key] for key in _CODE_KEYS if key in scenario}}
    return {
        "covariates": scenario["covariates"],
        "outcome": scenario["outcome"]["terms"],
        "outcome_sd": scenario["outcome"].get("sd", 1.0),
        "missingness": mechanism["terms"],
    }


def _check_scenario(where: str, scenario: Config) -> None:
    by_function = "function" in scenario
    foreign = _DESCRIPTION_KEYS if by_function else (*_CODE_KEYS, "lambda", "vary")
    for key in scenario.keys() & foreign:
        kind = "with" if by_function else "without"
        raise InputError(f"{where}.{key}: a scenario {kind} a function cannot have this key.")
    if not by_function:
        _check_description(where, scenario)


def _check_description(where: str, scenario: Config) -> None:
    covariates = list(scenario["covariates"])
    if isinstance(scenario.get("true_mean"), str):
        raise InputError(f"{where}.true_mean: a scenario without a function needs a number here.")
    for name, description in scenario["covariates"].items():
        parameters = dict(description)
        distribution = parameters.pop("distribution")
        try:
            getattr(np.random.default_rng(0), distribution)(**parameters, size=1)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{where}.covariates.{name}: {error}. "
                f"The parameters are those of numpy.random.Generator.{distribution}."
            ) from None
    outcome = list(scenario["outcome"]["terms"])
    _check_terms(f"{where}.outcome", outcome, ["intercept", *covariates])
    if "proxy" in scenario:
        _check_terms(f"{where}.proxy", [scenario["proxy"]], covariates)
    elif outcome == ["intercept"]:
        raise InputError(f"{where}: the outcome has no covariate, so name one as the proxy.")
    _check_terms(
        f"{where}.nonrespondent_shift", scenario.get("nonrespondent_shift", []), covariates
    )
    for letter, mechanism in scenario["mechanisms"].items():
        if "true_mean" not in scenario | mechanism:
            raise InputError(f"{where}: 'true_mean' is required, here or in every mechanism.")
        allowed = ["intercept", "Y", *covariates]
        _check_terms(f"{where}.mechanisms.{letter}", list(mechanism["terms"]), allowed)


def _check_terms(where: str, terms: list[str], allowed: list[str]) -> None:
    for term in terms:
        if not set(factors_of(term)) <= set(allowed):
            raise InputError(
                f"{where}: unknown term {term!r}. "
                f"Allowed: {', '.join(allowed)}, and their products such as "
                f"{allowed[-1]}*{allowed[-1]}."
            )
