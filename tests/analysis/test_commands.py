import io
import json
import shutil

import pandas as pd
import pytest

from nonignorable import sensitivity_of_mean
from nonignorable.cli.main import main
from tests.reference.trials import VISITS
from tests.support import EXAMPLES

FORMULA = "income ~ age + region"
MEAN = ["mean", str(EXAMPLES / "survey.csv"), "--formula", FORMULA, "--imputations", "5"]
DROPOUT = ["--visits", *VISITS, "--arm", "arm", "--model", "mixture"]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return main(arguments), *capsys.readouterr()

    return run


def test_csv_is_the_librarys_frame_and_notes_go_to_standard_error(run):
    status, out, err = run(*MEAN, "--format", "csv", "--seed", "4")
    expected = sensitivity_of_mean(pd.read_csv(MEAN[1]), FORMULA, imputations=5, rng=4).to_frame()
    assert status == 0
    assert out.startswith("method,lambda,phi,estimate,se,lower,upper,")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(out)), expected)
    assert "region is taken as categories" in err
    assert run(*MEAN) == run(*MEAN)


def test_json_is_strict(run):
    rows = json.loads(run(*MEAN, "--format", "json")[1], parse_constant=pytest.fail)
    assert [row["lambda"] for row in rows[:4]] == [None, 0, 1, "inf"]


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["mean", "none.csv", "--formula", "y ~ x"],
        [*MEAN, "--lambda", "-1"],
        [*MEAN, "--lambda", "big"],
        [*MEAN, "--plot", "figure.docx"],
        [*MEAN, "--plot", "nowhere/figure.png"],
        [*MEAN, "--encoding", "klingon"],
        [*MEAN, "--method", "ml", "--completed", "filled.csv"],
        ["dropout", MEAN[1], *DROPOUT],
        ["dropout", MEAN[1]],
    ],
)
def test_bad_input_gives_status_2_and_one_message(run, arguments):
    status, out, err = run(*arguments)
    assert (status, out, len(err.splitlines())) == (2, "", 1)


def test_completed_data_are_saved_but_never_over_the_input(run, tmp_path):
    shutil.copy(MEAN[1], "data.csv")
    arguments = ["mean", "data.csv", *MEAN[2:], "--phi", "0", "1", "--copies", "3", "--completed"]
    assert run(*arguments, "./data.csv")[0] == 2
    assert run(*arguments, "filled.csv")[0] == 0
    filled = pd.read_csv("filled.csv")
    assert (
        filled.groupby([".method", ".phi", ".imputation"])["income"].count().tolist() == [600] * 6
    )
    assert filled[".method"].unique().tolist() == ["spline", "tilt"]
    assert (tmp_path / "data.csv").read_bytes() == (EXAMPLES / "survey.csv").read_bytes()


def test_users_labels_stay_text_in_csv_and_in_figures(run, tmp_path):
    pd.read_csv(EXAMPLES / "trial.csv").replace("drug", r"=1+$\bad{$").to_csv("trial.csv")
    status, out, err = run(
        "dropout", "trial.csv", *DROPOUT, "--format", "csv", "--plot", "trial.png"
    )
    frame = pd.read_csv(io.StringIO(out))
    assert status == 0
    assert frame["contrast"][0] == r"'=1+$\bad{$ - placebo"
    assert list(frame)[:8] == [
        "model",
        "contrast",
        "deviance",
        "p_d",
        "dic",
        "gof_t1",
        "complexity_t1",
        "loss_t1",
    ]
    assert "week0, week4, week8, week12" in err
    assert (tmp_path / "trial.png").read_bytes().startswith(b"\x89PNG")
