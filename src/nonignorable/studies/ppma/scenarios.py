"""Turning descriptions of scenarios, the paper's and users', into designs."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from nonignorable.errors import InputError
from nonignorable.studies.config import Config, load_yaml
from nonignorable.studies.ppma.design import Design, factors_of

_KNOTS = {100: 2, 400: 10}
_SCENARIO_KEYS = ("nonrespondent_shift", "proxy", "cc_divisor", "bootstrap_slope")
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

    @property
    def table(self) -> str:
        return self.design.name[:-1] + self.design.mechanism.lower()

    def knots(self, n: int) -> int:
        return round(np.interp(n, list(self.knots_by_n), list(self.knots_by_n.values())))


def catalogue(own: Config, printed: bool = False) -> dict[str, Entry]:
    """The paper's designs and those of the scenarios in `own`, by name."""
    paper = load_yaml(Path(__file__).with_name("scenarios.yaml"))
    taken = {name.lower() for name in paper}
    for name, scenario in own.items():
        if name.lower() in taken:
            raise InputError(f"ppma.scenarios.{name}: that name is taken. Choose another.")
        taken.add(name.lower())
        _check_scenario(f"ppma.scenarios.{name}", scenario)
    entries = (
        _entry(name, scenario, letter, printed)
        for name, scenario in (paper | own).items()
        for letter in scenario["mechanisms"]
    )
    return {entry.design.name: entry for entry in entries}


def _entry(name: str, scenario: Config, letter: str, printed: bool) -> Entry:
    mechanism = scenario["mechanisms"][letter]
    if printed:
        mechanism = mechanism | mechanism.get("printed", {})
    design = Design(
        scenario=name,
        mechanism=letter,
        covariates=scenario["covariates"],
        outcome=scenario["outcome"]["terms"],
        outcome_sd=scenario["outcome"].get("sd", 1.0),
        missingness=mechanism["terms"],
        true_mean=float(mechanism.get("true_mean", scenario.get("true_mean"))),
        **{key: scenario[key] for key in _SCENARIO_KEYS if key in scenario},
        **{key: mechanism[key] for key in _MECHANISM_KEYS if key in mechanism},
    )
    return Entry(
        design,
        true_lambda=float(mechanism["lambda"]) if "lambda" in mechanism else None,
        description=scenario.get("description", ""),
        knots_by_n=scenario.get("knots", _KNOTS),
        misprinted="printed" in mechanism,
    )


def _check_scenario(where: str, scenario: Config) -> None:
    covariates = list(scenario["covariates"])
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
    for letter, mechanism in scenario["mechanisms"].items():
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
