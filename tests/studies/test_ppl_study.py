import numpy as np
import pandas as pd
import pytest

from nonignorable.estimators.dropout.patterns import pattern_counts
from nonignorable.studies.comparison.compare import PUBLISHED, compare
from nonignorable.studies.ppl.generate import replicate_trial
from nonignorable.studies.ppl.growth_hormone import surrogate
from nonignorable.studies.ppl.tables import build_table
from tests.support import make_shards, plan_for


def small_plan(folder, **growth):
    growth = {"other_correlations": [], "fits": 2} | growth
    ppl = {"truths": ["MM2"], "sample_sizes": [100], "draws": 1000, "growth_hormone": growth}
    return plan_for(replications=30, ppma={"designs": []}, ppl=ppl, results_dir=str(folder))


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    return make_shards(small_plan(tmp_path_factory.mktemp("ppl")))


def test_small_patterns_are_redrawn_and_counted():
    trials = [replicate_trial("SM0", 50, 0, replicate) for replicate in range(600)]
    assert min(pattern_counts(y).min() for arms, _ in trials for y in arms) == 4
    redraws = sum(count for _, count in trials)
    assert redraws / (600 + redraws) == pytest.approx(0.17, abs=0.04)


def test_a_small_run_agrees_with_print_and_the_surrogate_never_counts(plan):
    verdicts = compare(plan, "ppl").groupby("table")["verdict"].agg(set)
    assert verdicts["S.2"] == {"illustrative"}
    assert verdicts["S.11"] == {"agrees"}
    assert verdicts["S.3"] == {"agrees", "not-run"}


def test_the_surrogate_regenerates_table_s1(plan):
    table, values = build_table(plan, "S.1")
    printed = pd.read_csv(PUBLISHED / "growth-hormone.csv")
    exact = printed["pattern"] != "all"
    gaps = (values[["n", "mean", "sd"]] - printed[["n", "mean", "sd"]]).abs().max(axis=1)
    assert gaps[exact].max() < 1e-9
    assert gaps[~exact].max() < 1
    assert "Illustrative" in table.caption


def test_picks_count_the_data_sets_won_by_the_true_model(plan):
    dics = [plan.read(job)["dic_plug_in"] for job in plan.ppl.simulation_jobs()]
    shares = build_table(plan, "picks")[1].set_index("criterion")["share"]
    assert shares["DIC, plug-in pD"] == np.mean(np.argmin(dics, axis=0) == 2)


def test_real_records_replace_the_surrogate(tmp_path, rng):
    records = pd.DataFrame(
        np.vstack(surrogate(0.8, rng)) + 10, columns=["month0", "month6", "month12"]
    )
    records.assign(arm=["EG"] * 38 + ["EP"] * 40).to_csv(tmp_path / "records.csv", sep=";")
    plan = small_plan(tmp_path, records=str(tmp_path / "records.csv"))
    make_shards(plan, [plan.ppl.growth_job()])
    assert build_table(plan, "S.1")[1]["mean"].iloc[0] == pytest.approx(68)
    table, values = build_table(plan, "S.2")
    assert "Illustrative" not in table.caption
    assert values.sort_values("dic")["model"].tolist() == ["SM", "MM1", "MM2"]
