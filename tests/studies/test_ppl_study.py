import numpy as np
import pandas as pd
import pytest

from nonignorable.comparison.compare import compare
from nonignorable.estimators.dropout.patterns import pattern_counts, seen_at
from nonignorable.studies.ppl.artefacts import fit_in_one_mode
from nonignorable.studies.ppl.generate import draw_trials
from nonignorable.studies.ppl.growth_hormone import fit_example, trial_arms
from nonignorable.studies.ppl.study import PPL
from nonignorable.studies.ppl.table_s1 import describe
from nonignorable.studies.study import TableTitle
from tests.support import (
    NOTES,
    PRIORS,
    RESOURCES,
    SIMULATION_PRIORS,
    TRUTHS,
    measures_of,
    ppl_shard,
    published,
)

MOMENTS = RESOURCES / "published" / "growth-hormone-moments.csv"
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
    verdicts = compare(PPL, measures, published(PPL), NOTES).groupby("table")["verdict"].agg(set)
    assert verdicts["S.11"] == {"agrees"}
    assert verdicts["S.3"] == {"agrees", "not-run"}


@pytest.mark.parametrize(
    ("cell", "table", "measure", "note"),
    [
        (("MM2", 2000, "MM1"), "S.3", "p_d", "rounded"),
        (("MM1", 2000, "MM2"), "S.9", "c_inf", "one mode"),
    ],
)
def test_an_emulated_artefact_explains_what_the_right_posterior_misses(cell, table, measure, note):
    measures = measures_of(PPL, table, [ppl_shard(*cell, range(80))])
    numbers = compare(PPL, measures, published(PPL), NOTES).query("verdict != 'not-run'")
    worst = numbers.loc[numbers["z"].abs().idxmax()]
    assert abs(worst["z"]) > 6
    assert note in worst["note"]
    assert set(numbers["verdict"]) <= {"agrees", "explained"}
    _, values = PPL.lay_out(TableTitle(table, ""), measures)
    assert values[measure].tolist() == numbers.query("measure == @measure")["reproduced"].tolist()


@pytest.mark.parametrize("follows", [[1, 1], [1, 2], [2, 1], [2, 2]])
def test_a_held_fit_stays_in_its_mode(follows, rng):
    arms = next(draw_trials("MM1", TRUTHS["MM1"], 100, 0, range(1))).arms
    fit = fit_in_one_mode([{"follows": follows, "share": 1}], arms, SIMULATION_PRIORS, 400, rng)
    sds = np.array([[regression.sd for regression in arm.later] for arm in fit.arms])
    assert [set(visit) for visit in sds.argmin(axis=0) + 1] == [{arm} for arm in follows]


def test_the_moments_give_table_s1_but_for_three_numbers_that_were_rounded_twice():
    _, values = describe(trial_arms(MOMENTS, False, 0, 0), pd.read_csv(TABLE_S1))
    gaps = values[["mean_difference", "sd_difference"]].abs().to_numpy()
    assert values["n"].equals(values["n_published"])
    assert (gaps.size, (gaps > 0.5).sum()) == (36, 3)
    assert gaps.max() < 0.55


def test_picks_count_the_data_sets_won_by_the_true_model(shards):
    dics = [shard.to_frame()["dic_plug_in"] for shard in shards]
    shares = measures_of(PPL, "picks", shards).set_index("summary")["value"]
    assert shares["DIC, plug-in pD"] == np.mean(np.argmin(dics, axis=0) == 2)


def mean_deviances(file, records):
    settings = {"records": records, "priors": PRIORS["growth_hormone"], "draws": 2000}
    fits = pd.DataFrame(fit_example(file, settings, 2021, range(2)))
    return fits.groupby("model")["deviance"].mean().to_dict()


PRINTED_DEVIANCES = pytest.approx({"SM": 5.6, "MM1": 10.6, "MM2": 26.4}, abs=0.8)


def test_the_moments_give_the_deviances_of_table_s2():
    assert mean_deviances(MOMENTS, False) == PRINTED_DEVIANCES


def test_the_published_records_have_those_moments_and_deviances(real_data):
    file = real_data / "growth-hormone.txt"
    for real, made in zip(
        trial_arms(file, True, 0, 0), trial_arms(MOMENTS, False, 0, 0), strict=True
    ):
        for visit in range(3):
            for ours, theirs in zip(seen_at(made, visit), seen_at(real, visit), strict=True):
                assert ours == pytest.approx(theirs, rel=1e-4)
    assert mean_deviances(file, True) == PRINTED_DEVIANCES


def test_records_may_also_have_named_columns(tmp_path):
    arms = trial_arms(MOMENTS, False, 0, 0)
    frame = pd.DataFrame(np.vstack(arms) + 10, columns=["month0", "month6", "month12"])
    frame.assign(arm=["EG"] * 38 + ["EP"] * 40).to_csv(file := tmp_path / "records.csv", sep=";")
    _, values = describe(trial_arms(file, True, 0, 0), pd.read_csv(TABLE_S1))
    assert values["mean"].iloc[0] == pytest.approx(67.8)
