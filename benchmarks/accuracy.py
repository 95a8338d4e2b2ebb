"""Checks that the tests make on a smaller scale."""

import numpy as np

from tests.analysis.test_dropout import covers_the_effect
from tests.estimators.test_hot_deck import paired_differences


def hot_deck_error():
    """the hot deck by rejection minus the literal one, at λ = ∞, ± standard error"""
    for design, n, replicates in [("3A", 100, 2000), ("2A", 100, 2000), ("2A", 400, 1000)]:
        (bias, bias_se), (width, width_se) = paired_differences(design, n, replicates)
        yield f"{design}, n = {n}, bias: {bias:+.4f} ± {bias_se:.4f}"
        yield f"{design}, n = {n}, width: {width:+.2%} ± {width_se:.2%}"


def dropout_coverage():
    """coverage of the true model's 95% interval for the effect, over 500 trials of 100 per arm"""
    for model in ("selection-mar", "mixture", "mixture-shared", "selection-mnar"):
        share = np.mean([covers_the_effect(model, replicate) for replicate in range(500)])
        yield f"{model}: {share:.1%} ± {np.sqrt(share * (1 - share) / 500):.1%}"
