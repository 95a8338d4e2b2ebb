"""Checks that the tests make on a smaller scale."""

import multiprocessing
import os
import warnings
from functools import partial

import numpy as np
import pandas as pd

from nonignorable import UnstableResultWarning
from tests.analysis.trials.test_dropout import covers_the_effect
from tests.analysis.trials.test_effect import covers
from tests.estimators.test_hot_deck import paired_differences
from tests.reference import hard_surveys, hard_trials, populations, surveys
from tests.reference.trials import CORRELATIONS

MAR_MODELS = ("selection-mar", "mixture", "mixture-shared")


def hot_deck_error():
    """the hot deck by rejection minus the literal one, at λ = ∞, ± standard error"""
    for design, n, replicates in [("3A", 100, 2000), ("2A", 100, 2000), ("2A", 400, 1000)]:
        (bias, bias_se), (width, width_se) = paired_differences(design, n, replicates)
        yield f"{design}, n = {n}, bias: {bias:+.4f} ± {bias_se:.4f}"
        yield f"{design}, n = {n}, width: {width:+.2%} ± {width_se:.2%}"


def replicated(run, count):
    """Run each replicate, on every core, and give a row of findings for each."""
    warnings.simplefilter("ignore", UnstableResultWarning)
    run(0)
    with multiprocessing.get_context("fork").Pool() as workers:
        return pd.DataFrame(workers.map(run, range(count))).astype(float)


def shares_of(run, count=1000):
    shares = replicated(run, count).mean()
    return "; ".join(f"{name} {share:.1%}" for name, share in shares.items())


def _population_cases():
    made_up, responses = list(populations.OUTCOMES), populations.RESPONSES
    real = populations.REAL if "NONIGNORABLE_DATA" in os.environ else ()
    cases = [(name, response, {}) for name in made_up[:5] for response in responses]
    cases += [
        (name, response, {"weighted": weighted})
        for name in real
        for response in [(0.7, -0.7, True, 0), *responses[:4]]
        for weighted in (False, True)
    ]
    cases += [
        ("normal, ρ = 0.5", (rate, slope, False, phi), {"n": 300})
        for rate, slope in [(0.7, 0), (0.7, -0.7), (0.5, 0.7)]
        for phi in (0, 0.5, 1)
    ]
    cases.append(("normal, ρ = 0.2", (0.4, -0.7, False, 0.5), {"n": 300}))
    return cases


def population_coverage(count=300, cases=None, methods=("ml", "bayes", "spline", "tilt")):
    """coverage (and marks) in %, and the median width over ml's, in 300 samples from populations"""
    marked = []
    for name, response, options in cases or _population_cases():
        effort = {"methods": methods, "draws": 500, "imputations": 20, "resamples": 200}
        found = replicated(partial(populations.findings, name, response, **options | effort), count)
        shares = 100 * found.mean()
        others = set(methods) - {"tilt" if response[-1] else "spline"}
        marked += [shares[m, "marked"] for m in others if shares[m, "covers"] < 85]
        yield f"{name}, {response}, {options}: " + "; ".join(
            f"{m} {shares[m, 'covers']:.1f} ({shares[m, 'marked']:.0f}) "
            f"{(found[m, 'width'] / found['ml', 'width']).median():.2f}"
            for m in methods
        )
    yield (
        f"marked, of the other methods' rows where they cover under 85%: {np.mean(marked):.0f}%; "
        f"at least 70% in {np.mean(np.array(marked) >= 70):.0%} of those {len(marked)} cases"
    )


def survey_coverage():
    """coverage of 95% intervals in 300 informative, stratified cluster samples"""
    for outcome, by in [("y", None), ("high", None), ("y", "group"), ("high", "group")]:
        for phi in (0, 0.5, 1):
            run = partial(surveys.coverage, outcome, phi, by=by, copies=0 if by else 20, draws=2000)
            yield f"{outcome}{' in a subgroup' if by else ''}, φ = {phi}: {shares_of(run, 300)}"
    for outcome in ("y", "high"):
        run = partial(surveys.replicated_coverage, outcome, 1, draws=2000)
        yield f"{outcome} with replicate weights, φ = 1: {shares_of(run, 300)}"


def hard_coverage():
    """coverage and marks in 300 samples with outcomes that are not normal, gaps or subgroups"""
    options = {"methods": ["ml", "bayes", "spline", "tilt"], "draws": 2000}
    for name in hard_surveys.GENERATORS:
        copies = [None] if name.startswith(("lognormal", "zeros")) else []
        run = partial(hard_surveys.coverage, name, copies=copies, **options)
        yield f"{name}: {shares_of(run, 300)}"
    yield f"subgroups: {shares_of(partial(hard_surveys.subgroup_coverage, **options), 300)}"


def effect_coverage():
    """coverage of the last visit's effect in 1000 trials with gaps and covariates"""
    for assumption in ("mar", "j2r"):
        for n in (50, 100):
            jackknife, rubin = np.mean([covers(assumption, k, n) for k in range(1000)], axis=0)
            yield f"{assumption}, {n} per arm: jackknife {jackknife:.1%}; rubin {rubin:.1%}"


def effect_rejections():
    """how often the last visit's row rejects the truth under MAR, in 1000 hard trials"""
    for name in hard_trials.GENERATORS | hard_trials.SHAPES:
        run = partial(hard_trials.rejections, name, imputations=200)
        yield f"{name}: {shares_of(run)}"


def dropout_coverage():
    """coverage of the 95% interval for the adjusted effect, at 15, 25 and 50 per arm"""
    cases = [(model, 1000, {"correlation": name}) for model in MAR_MODELS for name in CORRELATIONS]
    for model, trials, truth in [*cases, ("selection-mnar", 300, {"on_unseen": 0.7})]:
        shares = [
            np.mean([covers_the_effect(model, n, k, **truth) for k in range(trials)])
            for n in (15, 25, 50)
        ]
        yield f"{model}, {truth}, {trials} trials: " + ", ".join(f"{share:.1%}" for share in shares)


def _covers_across_gaps(model, n, replicate):
    return {"covered": covers_the_effect(model, n, replicate, gaps=0.2)}


def gap_coverage():
    """coverage of `dropout` in 500 small trials that also lack a fifth of the two middle visits"""
    for model in MAR_MODELS:
        for n in (15, 25):
            yield f"{model}, {n} per arm: {shares_of(partial(_covers_across_gaps, model, n), 500)}"
