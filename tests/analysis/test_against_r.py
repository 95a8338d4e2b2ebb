"""The example data beside R's mmrm and survey. tests/reference/r_packages.R made their numbers."""

import json

import pandas as pd
import pytest

from nonignorable import sensitivity_of_mean, treatment_effect
from tests.support import EXAMPLES, ROOT

R = json.loads((ROOT / "tests/data/r-packages.json").read_text())
ADULTS = pd.read_csv(EXAMPLES / "adults.csv")
DESIGN = {"weights": "weight", "strata": "stratum", "cluster": "psu"}
MODELS = {
    "shared": {"covariance": "shared"},
    "by_visit": {"covariance": "shared", "covariates": "sex + C(site)"},
    "constant": {"covariance": "shared", "constant_covariates": "sex + C(site)"},
    "by_arm": {"covariance": "by-arm"},
}


def last_effect(variance, **options):
    layout = {"subject": "patient", "time": "week", "outcome": "score", "baseline": "baseline"}
    options |= {"arm": "arm", "assumptions": "mar", "variances": variance}
    result = treatment_effect(pd.read_csv(EXAMPLES / "depression.csv"), **layout, **options)
    return result.effects.iloc[-1]


@pytest.mark.parametrize("model", MODELS)
def test_kenward_and_rogers_row_equals_mmrm(model):
    row, expected = last_effect("kenward-roger", **MODELS[model]), R["mmrm"][model]
    assert (row["estimate"], row["se"]) == pytest.approx(
        (expected["estimate"], expected["se"]), abs=2e-5
    )
    assert row["df"] == pytest.approx(expected["df"], abs=0.01)


@pytest.mark.parametrize("model", ["shared", "by_visit"])
def test_the_conditional_means_under_mar_equal_mmrms_maximum_likelihood(model):
    row = last_effect("jackknife", **MODELS[model])
    assert row["estimate"] == pytest.approx(R["mmrm"][model]["ml"], abs=2e-5)


def means(data=ADULTS, methods=("cc", "ml"), **options):
    result = sensitivity_of_mean(data, "income ~ age + sex", methods=methods, phis=[0.5], **options)
    return [value for row in result.rows for value in (row.estimate, row.se)]


def as_in_survey(name):
    return pytest.approx(R["survey"][name], abs=1e-8)


def test_strata_and_clusters_equal_survey():
    assert means(**DESIGN) == as_in_survey("stratified")
    assert (
        sensitivity_of_mean(ADULTS, "income ~ age", methods="cc", **DESIGN).df == R["survey"]["df"]
    )


def test_a_finite_population_correction_equals_survey_but_spares_nonresponse():
    *found, se = means(fpc=4 + ADULTS["stratum"].rename("N") % 5, **DESIGN)
    *expected, shrunk = as_in_survey("fpc").expected
    assert found == pytest.approx(expected, abs=1e-8)
    assert shrunk < se < means(**DESIGN)[3]


@pytest.mark.parametrize("method", ["brr", "fay", "sdr", "jackknife", "bootstrap"])
def test_replicate_weights_equal_survey(method):
    stratum, first = ADULTS["stratum"], ADULTS["psu"] == 1
    halves = {f"w{r}": (stratum * r + stratum // 3 * (r // 2) + first) % 2 for r in range(1, 17)}
    columns = (1.7 - 1.4 * pd.DataFrame(halves)).mul(ADULTS["weight"], axis=0)
    options = {"replicate_method": method, "fay": 0.3 if method == "fay" else None}
    assert means(weights="weight", replicate_weights=columns, **options) == as_in_survey(method)


@pytest.mark.parametrize("rule", ["adjust", "certainty"])
def test_a_lonely_cluster_equals_survey(rule):
    data = ADULTS.query("stratum > 1 or psu == 1")
    assert means(data, ["cc"], lonely=rule, **DESIGN) == as_in_survey(rule)


def test_subgroups_and_their_difference_equal_survey():
    assert means(methods=["cc"], by="sex", contrast="female", **DESIGN) == as_in_survey("by_sex")
