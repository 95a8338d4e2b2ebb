"""Checking and choosing the true models, both the paper's and users'."""

import math
from typing import Any

import numpy as np

from nonignorable.errors import InputError
from nonignorable.names import picked, refuse_taken
from nonignorable.studies.factors import Level
from nonignorable.studies.user_code import check_files

Arm = dict[str, Any]
#: The description of each arm, or the `file`, `function` and `options` that draw a trial.
Truth = list[Arm] | dict[str, Any]
Truths = dict[str, Truth]
MOST_VISITS = 20


def catalogue(paper: Truths, own: Truths) -> Truths:
    """Check the paper's truths and the user's, and return them all by name."""
    refuse_taken("ppl.own_truths", own, paper)
    check_files("ppl.own_truths", {name: it for name, it in own.items() if isinstance(it, dict)})
    described = {name: truth for name, truth in (paper | own).items() if isinstance(truth, list)}
    for name, arms in described.items():
        for number, arm in enumerate(arms, 1):
            if fault := _fault(arm, visits_of(arms[0])):
                raise InputError(f"The truth {name}, arm {number}: {fault}.")
    return paper | own


def choose(truths: Truths, names: list[str] | None) -> list[str]:
    return picked("ppl.truths", "truth", {name: [name] for name in truths}, names)


def levels_of(truth: Truth) -> dict[str, Level]:
    return truth.get("levels", {}) if isinstance(truth, dict) else {}


def vary_of(truth: Truth) -> dict[str, list[Level]]:
    return truth.get("vary", {}) if isinstance(truth, dict) else {}


def truth_at(truth: Truth, levels: dict[str, Level]) -> Truth:
    """Give a truth at one combination of levels, without the others that it may take."""
    if not isinstance(truth, dict):
        return truth
    return {key: truth[key] for key in truth if key != "vary"} | (
        {"levels": levels} if levels else {}
    )


def visits_of(arm: Arm) -> int:
    return len(arm["shares"] if "shares" in arm else arm["mean"])


def _fault(arm: Arm, visits: int) -> str:
    if not 2 <= visits <= MOST_VISITS:
        return f"a trial has 2 to {MOST_VISITS} visits"
    if "shares" in arm and "mean" in arm:
        return "it has either shares or a mean, not both"
    if visits_of(arm) != visits:
        return f"it has {visits_of(arm)} visits, and the first arm has {visits}"
    return _mixture_fault(arm, visits) if "shares" in arm else _selection_fault(arm, visits)


def _mixture_fault(arm: Arm, visits: int) -> str:
    if not math.isclose(sum(arm["shares"]), 1):
        return "the shares must add up to 1"
    if len(arm["first"]) != visits:
        return f"first needs {visits} entries, one for each pattern"
    if [len(visit["slopes"]) for visit in arm["later"]] != list(range(1, visits)):
        return f"later needs {visits - 1} entries, each with a slope for every earlier visit"
    return ""


def _selection_fault(arm: Arm, visits: int) -> str:
    if len(arm["leave_intercepts"]) != visits - 1:
        return f"leave_intercepts needs {visits - 1} entries, one for each visit but the last"
    if [len(row) for row in arm["covariance"]] != [visits] * visits:
        return f"the covariance must be {visits} by {visits}"
    covariance = np.array(arm["covariance"])
    if not np.allclose(covariance, covariance.T) or np.linalg.eigvalsh(covariance)[0] <= 0:
        return "the covariance must be symmetric and positive definite"
    return ""
