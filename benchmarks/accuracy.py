"""Checks that the tests make on a smaller scale."""

import multiprocessing
import warnings
from functools import partial

import numpy as np
import pandas as pd

from nonignorable import UnstableResultWarning
from tests.analysis.test_dropout import covers_the_effect
from tests.analysis.test_effect import covers
from tests.estimators.test_hot_deck import paired_differences
from tests.reference import hard_surveys, hard_trials, surveys
from tests.reference.trials import CORRELATIONS

MAR_MODELS = ("selection-mar", "mixture", "mixture-shared")


def hot_deck_error():
    """the hot deck by rejection minus the literal one, at λ = ∞, ± standard error"""
    for design, n, replicates in [("3A", 100, 2000), ("2A", 100, 2000), ("2A", 400, 1000)]:
        (bias, bias_se), (width, width_se) = paired_differences(design, n, replicates)
        yield f"{design}, n = {n}, bias: {bias:+.4f} ± {bias_se:.4f}"
        yield f"{design}, n = {n}, width: {width:+.2%} ± {width_se:.2%}"


def shares_of(run, count=1000):
    """Run each replicate, on every core, and give the share of each of its findings."""
    warnings.simplefilter("ignore", UnstableResultWarning)
    run(0)
    with multiprocessing.get_context("fork").Pool() as workers:
        shares = pd.DataFrame(workers.map(run, range(count))).astype(float).mean()
    return "; ".join(f"{name} {share:.1%}" for name, share in shares.items())


def survey_coverage():
    """coverage of 95% intervals in 1000 informative, stratified cluster samples"""
    for outcome, by in [("y", None), ("high", None), ("y", "group"), ("high", "group")]:
        for phi in (0, 0.5, 1):
            run = partial(surveys.coverage, outcome, phi, by=by, copies=0 if by else 20, draws=2000)
            yield f"{outcome}{' in a subgroup' if by else ''}, φ = {phi}: {shares_of(run)}"
    for outcome in ("y", "high"):
        run = partial(surveys.replicated_coverage, outcome, 1, draws=2000)
        yield f"{outcome} with replicate weights, φ = 1: {shares_of(run)}"


def hard_coverage():
    """coverage and marks in 1000 samples with outcomes that are not normal, gaps or subgroups"""
    options = {"methods": ["ml", "bayes", "spline"], "draws": 2000}
    for name in hard_surveys.GENERATORS:
        copies = ["spline"] if name.startswith("lognormal") else []
        yield f"{name}: {shares_of(partial(hard_surveys.coverage, name, copies=copies, **options))}"
    yield f"subgroups: {shares_of(partial(hard_surveys.subgroup_coverage, **options))}"


def effect_coverage():
    """coverage of the last visit's effect in 1000 trials with gaps and covariates"""
    for assumption in ("mar", "j2r"):
        for n in (50, 100):
            jackknife, rubin = np.mean([covers(assumption, k, n) for k in range(1000)], axis=0)
            yield f"{assumption}, {n} per arm: jackknife {jackknife:.1%}; rubin {rubin:.1%}"


def effect_rejections():
    """how often the last visit's row rejects a true null under MAR, in 1000 hard trials"""
    for name in hard_trials.GENERATORS:
        yield f"{name}: {shares_of(partial(hard_trials.rejections, name))}"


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
