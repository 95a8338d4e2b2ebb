"""Users' scenarios, options, truths and published tables."""

import numpy as np
import pandas as pd
import pytest

from nonignorable import InputError, simulate_sample
from nonignorable.comparison.compare import Notes, compare
from nonignorable.comparison.published import read_published
from nonignorable.pipeline.config import checked_config, grids_of
from nonignorable.studies.ppl import simulate as ppl
from nonignorable.studies.ppl import truths
from nonignorable.studies.ppl.generate import draw_trials
from nonignorable.studies.ppma.samples import check_true_mean
from nonignorable.studies.replicates import STUDIES
from nonignorable.studies.user_code import UserFunction
from tests.support import DESIGNS, PRIORS, TRUTHS, configure, measures_of, ppma_shard

DRAW = (
    "import numpy as np\ndef draw(n, rng, shift=0):\n    z = rng.normal(size=n)\n    y = z + "
    "shift\n"
)


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def design(result="y, z, z > 1", **keys):
        (tmp_path / "mine.py").write_text(f"{DRAW}    return {result}\n")
        scenario = {"file": "mine.py", "function": "draw", "true_mean": 0} | keys
        configure(tmp_path, config := {"ppma": {"scenarios": {"mine": scenario}}})
        return grids_of(checked_config(config))["ppma"].catalogue["mine-A"].design

    return design


def test_a_function_is_a_scenario_and_its_true_mean_is_checked(own):
    check_true_mean(own(options={"shift": "7"}, true_mean=7), 100)
    data = simulate_sample("Mine", 100, 3)
    assert data["y"].isna().equals(data["z1"] > 1)
    np.testing.assert_allclose(data["x"], data["z1"] + 7)
    with pytest.raises(InputError, match=r"given as 7\.02, but 500,000 .* mean of (6\.99|7\.00)"):
        check_true_mean(own(options={"shift": 7}, true_mean=7.02), 100)


@pytest.mark.parametrize("name", DESIGNS)
def test_the_papers_true_means_pass_the_same_check(name):
    check_true_mean(DESIGNS[name].design, 400)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"result": "y, z"}, "three arrays"),
        ({"result": "y, z[1:], z > 1"}, r"not \(100,\), \(99,\), \(100,\)"),
        ({"result": "np.where(z > 1, np.nan, y), z, z > 1"}, "complete and finite"),
        ({"result": "y, z, z"}, "true or false"),
        ({"options": {"shiift": 1}}, "unexpected keyword argument 'shiift'"),
        ({"proxy": "Z"}, "proxy: a scenario with a function cannot"),
        ({"file": "other.py"}, "no Python file other.py"),
    ],
)
def test_a_faulty_function_is_refused(own, keys, message):
    with pytest.raises(InputError, match=message):
        check_true_mean(own(**keys), 100)


def test_two_folders_may_each_have_a_helper_of_one_name(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "utils.py").write_text(f"NAME = {name!r}")
        (tmp_path / name / "mine.py").write_text(
            "def f():\n    import utils\n    return utils.NAME"
        )
    entries = [{"file": tmp_path / name / "mine.py", "function": "f"} for name in "ab"]
    functions = [UserFunction(entry, "", "fit") for entry in entries]
    assert [function((0,)) for function in functions * 2] == ["a", "b", "a", "b"]


def selection_arm(visits, **changes):
    covariance = (np.eye(visits) + 1).tolist()
    arm = {"mean": [0] * visits, "covariance": covariance, "leave_slope": 0.1}
    return arm | {"leave_intercepts": [-2] * (visits - 1)} | changes


@pytest.mark.parametrize("visits", [2, 6])
@pytest.mark.parametrize("model", ["SM0", "MM1", "MM2"])
def test_a_truth_has_any_number_of_visits(visits, model):
    trials = draw_trials("mine", [selection_arm(visits)] * 2, 1000, 0, range(3))
    rows = ppl.fit_all(trials, model, PRIORS["simulation"], 2000, None)
    assert set(rows["status"]) == {"ok"}
    if model == "SM0":
        parameters = 2 * (visits + visits * (visits + 1) // 2 + visits)
        assert np.mean(rows["p_d_plug_in"]) == pytest.approx(parameters, rel=0.05)


@pytest.mark.parametrize(
    ("arm", "message"),
    [
        (selection_arm(4), "arm 2: it has 4 visits, and the first arm has 3"),
        (selection_arm(3, leave_intercepts=[1]), "leave_intercepts needs 2"),
        (selection_arm(3, covariance=np.ones((3, 3)) - np.eye(3)), "positive definite"),
        (TRUTHS["MM1"][0] | {"shares": [0.2, 0.2, 0.2]}, "add up to 1"),
        (TRUTHS["MM1"][0] | {"later": []}, "later needs 2"),
    ],
)
def test_an_impossible_truth_is_refused(arm, message):
    with pytest.raises(InputError, match=message):
        truths.catalogue(TRUTHS, {"mine": [selection_arm(3), arm]})


def test_a_truth_whose_patterns_stay_empty_does_not_run_for_ever():
    arms = [selection_arm(2, leave_intercepts=[-30])] * 2
    with pytest.raises(InputError, match="10,000 trials in a row"):
        next(draw_trials("SM0", arms, 20, 0, range(1)))


def test_a_published_table_as_people_type_it(tmp_path):
    study, path = STUDIES["ppma"], tmp_path / "mine.csv"
    measures = measures_of(study, "3a", [ppma_shard(DESIGNS["3A"], 100, "0.5", range(20))])
    planned = list(grids_of(checked_config({"ppma": {"lambdas": [0.5]}}))["ppma"].numbers())
    header = "My results\nTable;Scenario;Mechanism;N;Lambda_A;Method;Measure;Value;Replications\n"
    path.write_text(f"{header}3A;3;a;100;0,50;s-bnpm;Bias;1,5;20\n\n3a;3;A;100;;cc;RMSE;9;\n")
    numbers = compare(study, measures, read_published(path, study, planned), Notes()).numbers
    assert numbers["published"][:2].tolist() == [1.5, 9]
    assert numbers["se"][0] == pytest.approx((2 * numbers["mcse"][0] ** 2 + 0.1**2 / 12) ** 0.5)
    assert pd.notna(numbers["z"][1])
    for rows, message in {
        "3a;3;A;100;;CC;bias;1;\n" * 2: r"same keys \(lines 3, 4\)",
        "3a;3;A;100;;CC;power;1;\n": "none of bias, rmse, ciw, noncoverage, coverage",
        "3a;3;A;about 100;;CC;bias;1;\n": "n is not a number",
        "3a;3;A;100;;CC;coverage;95;\n": "A share is out of range",
        "".join(
            f"3{m};3;{m};100;;CC;bias;-1{k}0;\n" for k, m in enumerate("abcde")
        ): "Add a column rounding",
        "3a;3;A;100;;CC;bias;;\n": "value is missing",
    }.items():
        path.write_text(header + rows)
        with pytest.raises(InputError, match=message):
            read_published(path, study, planned)
