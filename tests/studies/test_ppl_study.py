import numpy as np
import pandas as pd
import pytest

from nonignorable.comparison.compare import compare
from nonignorable.estimators.dropout.patterns import pattern_counts
from nonignorable.studies.ppl.generate import draw_trials
from nonignorable.studies.ppl.growth_hormone import fit_example, records
from nonignorable.studies.ppl.study import PPL
from nonignorable.studies.ppl.table_s1 import describe
from tests.support import PRIORS, RESOURCES, TRUTHS, measures_of, ppl_shard, published

TABLE_S1 = RESOURCES / "published" / "growth-hormone.csv"


@pytest.fixture(scope="module")
def shards():
    return [ppl_shard("MM2", 100, model, range(30)) for model in ("SM0", "MM1", "MM2")]


def test_small_patterns_are_redrawn_and_counted():
    trials = list(draw_trials("SM0", TRUTHS["SM0"], 50, 0, range(600)))
    assert min(pattern_counts(y).min() for trial in trials for y in trial.arms) == 4
    redraws = sum(trial.redraws for trial in trials)
    assert redraws / (600 + redraws) == pytest.approx(0.17, abs=0.04)


def test_a_small_run_agrees_with_print(shards):
    measures = pd.concat(measures_of(PPL, table, shards) for table in ("S.3", "S.11"))
    verdicts = compare(PPL, measures, published(PPL), []).groupby("table")["verdict"].agg(set)
    assert verdicts["S.11"] == {"agrees"}
    assert verdicts["S.3"] == {"agrees", "not-run"}


def test_the_surrogate_regenerates_table_s1():
    printed = pd.read_csv(TABLE_S1)
    _, values = describe(records(TABLE_S1, 0.85, 0, 0), printed, "")
    exact = printed["pattern"] != "all"
    gaps = (values[["n", "mean", "sd"]] - printed[["n", "mean", "sd"]]).abs().max(axis=1)
    assert gaps[exact].max() < 1e-9
    assert gaps[~exact].max() < 1


def test_picks_count_the_data_sets_won_by_the_true_model(shards):
    dics = [shard.to_frame()["dic_plug_in"] for shard in shards]
    shares = measures_of(PPL, "picks", shards).set_index("summary")["value"]
    assert shares["DIC, plug-in pD"] == np.mean(np.argmin(dics, axis=0) == 2)


def test_real_records_replace_the_surrogate(tmp_path):
    frame = pd.DataFrame(
        np.vstack(records(TABLE_S1, 0.8, 0, 0)) + 10, columns=["month0", "month6", "month12"]
    )
    frame.assign(arm=["EG"] * 38 + ["EP"] * 40).to_csv(file := tmp_path / "records.csv", sep=";")
    _, values = describe(records(file, None, 0, 0), pd.read_csv(TABLE_S1), "")
    assert values["mean"].iloc[0] == pytest.approx(68)
    settings = {"correlations": [None], "priors": PRIORS["growth_hormone"], "draws": 1000}
    fits = pd.DataFrame(fit_example(file, settings, 0, range(1)))
    assert fits.sort_values("dic_plug_in")["model"].tolist() == ["SM", "MM1", "MM2"]
