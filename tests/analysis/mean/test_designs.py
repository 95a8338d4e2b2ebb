"""Replicate weights, finite populations, lonely clusters and differences between subgroups.

The reference values are from R's survey 4.5 with mse=TRUE: svymean for complete cases, and
withReplicates of the ML estimate at φ = 0.5, on the JKn replicates of a stratified design.
"""

import numpy as np
import pandas as pd
import pytest

from nonignorable import InputError, pool, sensitivity_of_mean
from tests.analysis.commands import INPUTS, run
from tests.analysis.mean.test_proportions import plain_two_step
from tests.analysis.mean.test_surveys import INTERVAL, plain_ml
from tests.reference import surveys
from tests.reference.surveys import DESIGN

FORMULA = "y ~ a + b + group"
SAMPLE = surveys.sample(np.random.default_rng(1), 0.5, clusters=2).reset_index(drop=True)
SAMPLE = SAMPLE.join(surveys.fay_weights(SAMPLE))
FAY = {"weights": "weight", "replicate_weights": "REP*", "replicate_method": "fay", "fay": 0.5}


@pytest.fixture(scope="module")
def nhanes(real_data):
    return pd.read_csv(real_data / "nhanes_2011.csv")


def cc_and_ml(data, **options):
    options = {"methods": ["cc", "ml"], "phis": [0.5]} | options
    rows = sensitivity_of_mean(data, "poverty ~ age + race", **options).rows[-2:]
    return [value for row in rows for value in (row.estimate, row.se)]


@pytest.mark.parametrize(
    ("options", "errors"),
    [
        ({"replicate_method": "brr"}, [0.0669736942, 0.0708161998]),
        ({"replicate_method": "fay", "fay": 0.3}, [0.0956767060, 0.1011659997]),
        ({"replicate_method": "sdr"}, [0.1339473884, 0.1416323996]),
        ({"replicate_scale": 0.25}, [0.1339473884, 0.1416323996]),
        ({"replicate_method": "jackknife"}, [0.2593880023, 0.2742699625]),
        ({"replicate_method": "bootstrap"}, [0.0691701339, 0.0731386567]),
    ],
)
def test_replicate_weights_equal_r(nhanes, options, errors):
    stratum, first = nhanes["stratum"], nhanes["psu"] == 1
    halves = {f"w{r}": (stratum * r + stratum // 3 * (r // 2) + first) % 2 for r in range(1, 17)}
    weights = (1.7 - 1.4 * pd.DataFrame(halves)).mul(nhanes["weight"], axis=0)
    found = cc_and_ml(nhanes, weights="weight", replicate_weights=weights, **options)
    assert found == pytest.approx([2.8915115870, errors[0], 2.8652765639, errors[1]], abs=1e-9)


def test_a_finite_population_correction_equals_r_as_a_count_or_a_fraction(nhanes):
    count, expected = (
        3 + nhanes["stratum"] % 5,
        [2.8915115870, 0.0755567879, 2.8652765639, 0.0728004058],
    )
    for fpc in (count, nhanes.groupby("stratum")["psu"].transform("nunique") / count):
        *found, se = cc_and_ml(nhanes, fpc=fpc.rename("N"), **DESIGN)
        assert found == pytest.approx(expected[:3], abs=1e-9)
        # R also shrinks the small part of ML's variance that is due to nonresponse.
        assert expected[3] < se < 1.01 * expected[3]


@pytest.mark.parametrize(
    ("rule", "errors"),
    [("adjust", [0.1032247571, 0.0986580387]), ("certainty", [0.1030424746, 0.0984878331])],
)
def test_a_lonely_cluster_equals_r(nhanes, rule, errors):
    data = nhanes[(nhanes["stratum"] > nhanes["stratum"].min()) | (nhanes["psu"] == 1)]
    expected = [2.9045411453, errors[0], 2.8809531836, errors[1]]
    *found, se = cc_and_ml(data, lonely=rule, **DESIGN)
    assert found == pytest.approx(expected[:3], abs=1e-9)
    # Who responds in a cluster that was sure to be chosen is still random, which R leaves out.
    assert -1e-9 < se - expected[3] < (2e-5 if rule == "certainty" else 1e-9)


def test_a_difference_between_subgroups_equals_r(nhanes):
    found = cc_and_ml(nhanes, by="female", contrast=1, phis=[0], **DESIGN)
    assert found[:2] == pytest.approx([0.1098213545, 0.04962], abs=5e-6)
    assert found[2:] == pytest.approx([0.1086205876, 0.0501032927], abs=1e-9)


@pytest.mark.parametrize(("outcome", "plain"), [("y", plain_ml), ("high", plain_two_step)])
def test_each_replicate_weight_refits_the_model_and_every_method_follows(outcome, plain):
    formula, everyone = f"{outcome} ~ a + b + group", np.ones(len(SAMPLE), bool)
    result = sensitivity_of_mean(SAMPLE, formula, phis=[1], **FAY)
    whole, *replicates = (
        plain(SAMPLE, SAMPLE[name].to_numpy(), 1, everyone)
        for name in SAMPLE.filter(regex="weight|rep")
    )
    se = np.sqrt(4 * np.mean((np.array(replicates) - whole) ** 2))
    _, ml, *others = (row for row in result.rows if row.method != "tilt")
    assert (ml.se, result.df) == (pytest.approx(se, rel=1e-4), 15)
    assert [row.se for row in others] == pytest.approx([se] * len(others), rel=0.12)
    assert "variance" not in " ".join(result.notes)


def test_copies_under_replicate_weights_pool_to_the_tables_error(rng):
    data = SAMPLE.assign(y=SAMPLE["y"] + rng.normal(size=24)[2 * SAMPLE["stratum"] + SAMPLE["psu"]])

    def mean_of(copy):
        return sensitivity_of_mean(copy, FORMULA, methods=["cc"], **FAY).rows[0][3:5]

    result = sensitivity_of_mean(data, FORMULA, methods=["ml"], phis=[0], **FAY)
    pooled = pool(result.completed(phi=0, count=60), mean_of)
    assert pooled["se"][0] == pytest.approx(result.rows[0].se, rel=0.1)


def test_the_command_reads_a_pattern_with_decimal_commas_and_a_dot_leaves_it_out(tmp_path):
    data = SAMPLE.drop(columns=["high", "stratum", "psu"]).rename(columns={"weight": "rep"})
    data.to_csv(tmp_path / "s.csv", sep=";", decimal=",", index=False)
    options = "--weights rep --replicate-weights 'rep*' --replicate-method brr --method ml"
    rows, messages = run("mean", tmp_path / "s.csv", f"--formula 'y ~ .' {options}")
    expected = sensitivity_of_mean(SAMPLE, FORMULA, methods="ml", **FAY).to_frame()
    assert (2 * rows["se"]).tolist() == pytest.approx(expected["se"].tolist())
    assert "vary 0.25 times as much as is usual" in messages


def changed(column, value, rows=SAMPLE.index == 4):
    return SAMPLE.assign(**{column: SAMPLE[column].mask(rows, value)})


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (changed("rep3", np.nan), FAY, "rep3 is missing in row 4"),
        (changed("rep3", -1), FAY, "rep3 is negative in row 4"),
        (SAMPLE.assign(rep3=0), FAY, "rep3 is zero in every row"),
        (changed("weight", 0), FAY, "rep0 is not 0 where weight is: row 4"),
        (SAMPLE.assign(**SAMPLE.filter(like="rep").div(SAMPLE["weight"], axis=0)), FAY, "factors"),
        (SAMPLE.assign(**dict.fromkeys(SAMPLE.filter(like="rep"), SAMPLE["weight"])), FAY, "alike"),
        (SAMPLE, FAY | {"replicate_weights": "brr*"}, "0 that match 'brr"),
        (SAMPLE, FAY | {"fay": None}, "`fay` goes with"),
        (SAMPLE, FAY | {"replicate_method": None}, "Give either"),
        (SAMPLE, FAY | {"cluster": "psu"}, "without strata"),
        (SAMPLE.assign(N=1.5), DESIGN | {"fpc": "N"}, "N gives a population of 1.5 .* the 2 that"),
        (SAMPLE.assign(N=SAMPLE["psu"] + 5), DESIGN | {"fpc": "N"}, "N must be the same"),
        (SAMPLE, {"by": "group", "contrast": 2}, "no subgroup '2'"),
        (SAMPLE, {"contrast": 1}, "`by`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_design_is_refused_by_name(data, options, message):
    with pytest.raises(InputError, match=message):
        sensitivity_of_mean(data, FORMULA, **options)


def test_the_advice_on_a_lonely_cluster_keeps_every_cluster():
    options = "--formula 'income ~ age' --weights weight --strata stratum --cluster psu --method cc"
    assert "--lonely adjust" in run("mean", "lonely-cluster.csv", options)[1]
    data = pd.read_csv(INPUTS / "lonely-cluster.csv")
    rows, _ = run("mean", "lonely-cluster.csv", f"{options} --lonely adjust")
    assert rows["df"][0] == data.groupby(["stratum", "psu"]).ngroups - data["stratum"].nunique()


def test_subgroups_of_two_columns_are_those_chosen_one_at_a_time():
    data = SAMPLE.assign(half=np.where(SAMPLE["b"] > 0, "high", "low"))
    options = DESIGN | {"methods": ["cc", "ml"], "phis": [0.5]}
    both = sensitivity_of_mean(
        data, "y ~ a + group", by=["group", "half"], contrast=[0, "LOW"], threshold=0.5, **options
    )
    alone = sensitivity_of_mean(data, "y ~ a", where=["group=1", "half=low"], **options)
    rows = both.to_frame().set_index("group")
    np.testing.assert_allclose(rows.loc["1, low", INTERVAL], alone.to_frame()[INTERVAL])
    estimates = [
        rows.loc[name, "estimate"].to_numpy() for name in ("1, low - 0, low", "1, low", "0, low")
    ]
    np.testing.assert_allclose(estimates[0], estimates[1] - estimates[2])
    assert ("1, low - 0, low", "ml") in both.tipping_phi


def test_the_heading_has_the_intervals_degrees_of_freedom():
    data = changed("y", np.nan, (SAMPLE["stratum"] < 2) & (SAMPLE["psu"] == 0))
    result = sensitivity_of_mean(data, FORMULA, methods=["ml"], **DESIGN)
    assert (result.df, result.to_frame()["df"][0]) == (12, 10)
    assert "; 10 degrees of freedom" in str(result)
