"""Outcomes that are not normal, gaps in covariates, and subgroups with slopes of their own."""

import numpy as np
import pandas as pd
import pytest

from nonignorable import InputError, sensitivity_of_mean
from tests.reference import hard_surveys
from tests.support import REPLICATES, assert_nominal

QUICK = {"draws": 500, "imputations": 20}


def test_every_method_covers_under_unequal_variance():
    options = QUICK | {"methods": ["ml", "bayes", "spline"], "n": 1000}
    runs = pd.DataFrame(hard_surveys.coverage("uneven", k, **options) for k in range(REPLICATES))
    assert_nominal(runs[["ml", "bayes", "spline"]].mean())


def test_gaps_that_nonrespondents_often_have_bias_nothing():
    options = QUICK | {"methods": ["ml", "bayes"]}
    runs = pd.DataFrame(hard_surveys.coverage("gaps", k, **options) for k in range(REPLICATES))
    assert_nominal(runs[["ml", "bayes"]].mean())


@pytest.mark.slow
def test_a_subgroup_with_other_slopes_and_its_difference_are_covered():
    runs = pd.DataFrame(
        hard_surveys.subgroup_coverage(k, methods="ml", draws=100) for k in range(REPLICATES)
    )
    assert_nominal(runs.mean())


@pytest.mark.parametrize(
    "name", ["lognormal", "lognormal, on y", "top-coded", "rating", "zeros, at random"]
)
def test_copies_have_the_distribution_of_the_whole_population(name, rng):
    data, phi = hard_surveys.sample(name, rng, 20_000), hard_surveys.GENERATORS[name][2]
    result = sensitivity_of_mean(data, "y ~ z", phis=[phi], imputations=5, draws=100)
    # The tilt's copies follow the rank and the value in turn. These follow the rank.
    filled = pd.concat(result.completed(phi=phi, count=6)[::2])["y"]
    assert not any(row.misfit for row in result.rows if row.recommended)
    assert set(filled) <= set(data["y"].dropna())
    whole = hard_surveys.whole(name, rng, 200_000)[0]["y"]
    for cut in whole.quantile([0.1, 0.25, 0.5, 0.75, 0.9]):
        assert (filled <= cut).mean() == pytest.approx((whole <= cut).mean(), abs=0.015)


def test_copies_of_an_outcome_with_many_zeros_keep_its_heap(rng):
    result = sensitivity_of_mean(hard_surveys.sample("zeros", rng), "y ~ z", phis=[1], **QUICK)
    shares = [(copy["y"] == 0).mean() for copy in result.completed(phi=1)]
    assert np.mean(shares) == pytest.approx(0.5, abs=0.03)


def test_nhanes_top_coded_ratio_is_imputed_with_its_heap(real_data):
    data = pd.read_csv(real_data / "nhanes_2011.csv")
    result = sensitivity_of_mean(
        data, "poverty ~ age + race", weights="weight", methods="spline", **QUICK
    )
    assert not any(row.misfit for row in result.rows)
    filled = result.completed("spline", phi=0.5, count=1)[0]["poverty"][data["poverty"].isna()]
    assert filled.between(0, 5).all()
    assert 0.05 < (filled == 5).mean() < 0.3


def test_copies_are_refused_if_their_mean_lies_beyond_every_respondent(rng):
    x = np.append(rng.normal(size=200), rng.normal(9, size=50))
    y = np.append(rng.normal(x[:200], 0.3), np.full(50, np.nan))
    with pytest.raises(InputError, match="give `bounds`"):
        sensitivity_of_mean(outcome=y, proxy=x, methods="ml").completed(phi=0)
    result = sensitivity_of_mean(outcome=y, proxy=x, methods="ml", bounds=(-np.inf, np.inf))
    means = [copy["outcome"].mean() for copy in result.completed("bayes", phi=0)]
    assert np.mean(means) == pytest.approx(result.rows[0].estimate, abs=0.05)
