import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nonignorable.comparison.compare import compare
from nonignorable.estimators.dropout.mixture import MixtureArm
from nonignorable.estimators.dropout.patterns import pattern_counts, seen_at
from nonignorable.estimators.dropout.regressions import Regression
from nonignorable.studies.ppl.generate import draw_trials
from nonignorable.studies.ppl.growth_hormone import fit_example, trial_arms
from nonignorable.studies.ppl.simulate import fit_in_one_mode
from nonignorable.studies.ppl.study import PPL
from nonignorable.studies.ppl.table_s1 import describe, lay_out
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
    verdicts = (
        compare(PPL, measures, published(PPL), NOTES).numbers.groupby("table")["verdict"].agg(set)
    )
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
    numbers = compare(PPL, measures, published(PPL), NOTES).numbers.query("verdict != 'not-run'")
    worst = numbers.loc[numbers["z"].abs().idxmax()]
    assert abs(worst["z"]) > 6
    assert note in worst["note"]
    assert set(numbers["verdict"]) <= {"agrees", "explained"}
    _, values = PPL.lay_out(TableTitle(table, ""), measures)
    assert values[measure].tolist() == numbers.query("measure == @measure")["reproduced"].tolist()


def test_in_a_cell_with_two_artefacts_each_number_names_the_one_that_it_needs():
    shards = [ppl_shard("MM1", 2000, "MM2", range(200))]
    measures = pd.concat(measures_of(PPL, table, shards) for table in ("S.3", "S.9"))
    _, numbers, sds = compare(PPL, measures, published(PPL), NOTES)
    dic = numbers.query("table == 'S.3' and verdict == 'explained'").set_index("measure")
    assert "rounded" in dic.loc["p_d", "note"] and "one mode" in dic.loc["deviance", "note"]
    assert dic["calibrated"].to_dict() == {"p_d": False, "deviance": True, "dic": True}
    explained = sds.query("verdict == 'explained'")
    assert len(explained) > 6 and not explained["calibrated"].any()


def test_an_sd_is_judged_on_the_log_scale_by_its_kurtosis(shards):
    sds = compare(PPL, measures_of(PPL, "S.11", shards), published(PPL), NOTES).sds
    assert len(sds) == 324 and (sds["verdict"] != "not-run").sum() == 36
    row = sds.set_index(PPL.keys).loc["S.11", "MM2", "100", "MM1", "T2", "gof"]
    values = shards[1].to_frame()["gof_t2"]
    assert (row["published"], row["reproduced"]) == (18.8, pytest.approx(values.std()))
    # Our 30 replicates estimate the kurtosis with a divisor of 29.
    spread = (stats.kurtosis(values, fisher=False) - 1) * 30 / 29
    se = np.sqrt(spread / (4 * 30) + spread / (4 * 200) + (0.1 / 18.8) ** 2 / 12)
    assert row["z"] == pytest.approx(np.log(values.std() / 18.8) / se)


def test_table_s1_has_the_supplements_layout():
    table = lay_out(describe(trial_arms(MOMENTS, False, 0, 0), pd.read_csv(TABLE_S1)))
    assert len(table.rows) == 8
    assert table.rows[0] == ["EG", "1", "12", "58 (26)", "", ""]
    assert table.rows[3] == ["", "All", "38", "69 (25)", "87 (32)", "88 (32)"]


def test_the_mixtures_moments_are_the_closed_forms_of_appendix_c(rng):
    draws = 5
    eta, mu, sigma = rng.dirichlet([2] * 3, draws).T, *rng.uniform(1, 9, (2, 3, draws))
    alpha2, alpha3, phi21, phi31, phi32 = rng.normal(size=(5, draws))
    tau2, tau3 = rng.uniform(1, 3, (2, draws))
    first = [Regression(mu[s], np.empty((0, draws)), sigma[s]) for s in range(3)]
    later = [
        Regression(alpha2, np.array([phi21]), tau2),
        Regression(alpha3, np.array([phi31, phi32]), tau3),
    ]
    gain = phi31 + phi32 * phi21
    mu3 = alpha3 + alpha2 * phi32 + gain * mu[2]
    v33 = gain**2 * sigma[2] ** 2 + phi32**2 * tau2**2 + tau3**2
    shared = eta[2] * (v33 + mu3**2) - 2 * eta[2] * (gain * sigma[2] ** 2 + mu[2] * mu3)
    squares = eta * (sigma**2 + mu**2)
    appendix = [
        [eta[2] * mu3 - (eta * mu).sum(axis=0), eta[2] * (mu3 - mu[2])],
        [shared + squares.sum(axis=0), shared + squares[2]],
    ]
    ours = MixtureArm(eta, first, later).summary_moments()[:, :2]
    np.testing.assert_allclose(ours, np.mean(appendix, axis=-1), rtol=1e-12)


@pytest.mark.parametrize("follows", [[1, 1], [1, 2], [2, 1], [2, 2]])
def test_a_held_fit_stays_in_its_mode(follows, rng):
    arms = next(draw_trials("MM1", TRUTHS["MM1"], 100, 0, range(1))).arms
    fit = fit_in_one_mode([{"follows": follows, "share": 1}], arms, SIMULATION_PRIORS, 400, rng)
    sds = np.array([[regression.sd for regression in arm.later] for arm in fit.arms])
    assert [set(visit) for visit in sds.argmin(axis=0) + 1] == [{arm} for arm in follows]


def test_the_moments_give_table_s1_but_for_three_numbers_that_were_rounded_twice():
    values = describe(trial_arms(MOMENTS, False, 0, 0), pd.read_csv(TABLE_S1))
    gaps = values[["mean_difference", "sd_difference"]].abs().to_numpy()
    assert values["n"].equals(values["n_published"])
    assert (gaps.size, (gaps > 0.5).sum()) == (36, 3)
    assert gaps.max() < 0.55


def test_picks_count_the_data_sets_won_by_the_true_model(shards):
    dics = [shard.to_frame()["dic_plug_in"] for shard in shards]
    shares = measures_of(PPL, "picks", shards).query("model == 'MM2'").set_index("summary")["value"]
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
    values = describe(trial_arms(file, True, 0, 0), pd.read_csv(TABLE_S1))
    assert values["mean"].iloc[0] == pytest.approx(67.8)
