"""The tilt against a plain one that is refitted, and the rows that are recommended."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import ndtri

from nonignorable import UnstableResultWarning, pool, sensitivity_of_mean
from nonignorable.cli.main import main
from nonignorable.estimators.mean.tilt import Respondents, overall_mean, tilts
from tests.analysis.mean.test_designs import FAY, SAMPLE
from tests.reference import populations, surveys
from tests.support import ROOT, assert_nominal

SURVEY = pd.read_csv(ROOT / "examples" / "survey.csv")


def plain_tilt(z, y, w, phi, by_rank):
    seen = ~np.isnan(y)
    design = np.column_stack([np.ones(len(y)), z])
    x = design @ np.linalg.lstsq(design[seen] * w[seen, None] ** 0.5, (y * w**0.5)[seen])[0]
    target, rate = np.average(x[~seen], weights=w[~seen]), w[seen].sum() / w.sum()
    x, y, w = x[seen], y[seen], w[seen]
    g = (1 - phi) * x / np.cov(x, aweights=w) ** 0.5 + phi * y / np.cov(y, aweights=w) ** 0.5
    if by_rank:
        g = ndtri((((g[:, None] > g) + (g[:, None] == g) / 2) @ w / w.sum()).clip(1e-9, 1 - 1e-9))
    b = brentq(lambda b: np.average(x, weights=w * np.exp(b * g)) - target, -2, 1.5)
    return rate * np.average(y, weights=w) + (1 - rate) * np.average(y, weights=w * np.exp(b * g))


@pytest.mark.parametrize("phi", [0, 0.5, 1])
def test_each_rows_influence_is_the_plain_tilts_derivative(phi, rng):
    z, w = rng.normal(size=(400, 2)), rng.uniform(0.5, 1.5, 400)
    y = np.exp(0.3 * z.sum(axis=1) + 0.4 * rng.normal(size=400))
    z[300:] -= [0.4, 0.1]
    both = np.column_stack([z, y])
    both -= np.average(both[:300], axis=0, weights=w[:300])
    both /= np.average(both[:300] ** 2, axis=0, weights=w[:300]) ** 0.5
    z, y = both[:, :2], np.where(np.arange(400) < 300, both[:, 2], np.nan)
    covariance = np.cov(z[:300].T, aweights=w[:300], ddof=0)
    unseen = np.average(z[300:], axis=0, weights=w[300:])
    tilt = tilts(Respondents(z[:300], y[:300], w[:300], covariance), unseen, phi)[1]
    slopes = np.linalg.solve(covariance, (w * y)[:300] @ z[:300])
    x = (z[300:] - unseen) @ slopes / np.sqrt(slopes @ covariance @ slopes)
    mean, influence, _ = overall_mean(tilt, y[:300], x, w)
    assert mean == pytest.approx(plain_tilt(z, y, w, phi, False))
    nudged = [plain_tilt(z, y, w * (1 + 1e-4 * row), phi, False) for row in np.eye(400)]
    # Ours is a little larger, by the factor that a jackknife has.
    assert np.linalg.norm((np.array(nudged) - mean) / 1e-4 - influence) < 0.01 * np.linalg.norm(
        influence
    )


@pytest.mark.parametrize("phi", [0, 0.5, 1])
def test_the_row_is_the_plain_tilts_under_a_design_and_holds_the_other_two(phi, rng):
    data = surveys.sample(rng, 1, size=60)
    data["y"] = np.exp(data["y"] / 3)
    options = {"methods": ["ml", "tilt"], "phis": [phi], **surveys.DESIGN}
    ml, row = sensitivity_of_mean(data, "y ~ a + b + group", **options).rows
    z, y, w = (data[name].to_numpy(float) for name in (surveys.COVARIATES, "y", "weight"))
    assert row.estimate == pytest.approx(plain_tilt(z, y, w, phi, True))
    squares = [
        share * (plain_tilt(z, y, own, phi, True) - row.estimate) ** 2
        for share, own in surveys.replicate_weights(data)
    ]
    assert row.se == pytest.approx(sum(squares) ** 0.5, rel=0.12)
    assert row.lower <= ml.lower < plain_tilt(z, y, w, phi, False) < ml.upper <= row.upper


def test_its_error_under_replicate_weights_is_that_of_refitting():
    row = sensitivity_of_mean(SAMPLE, "y ~ a + b + group", methods="tilt", phis=[1], **FAY).rows[0]
    z, y = SAMPLE[surveys.COVARIATES].to_numpy(float), SAMPLE["y"].to_numpy()
    refitted = [plain_tilt(z, y, w, 1, True) for w in SAMPLE.filter(regex="rep").to_numpy().T]
    se = np.sqrt(4 * np.mean((np.array(refitted) - row.estimate) ** 2))
    assert row.se == pytest.approx(se, rel=0.12)


@settings(max_examples=12, deadline=None)
@given(
    tail=st.floats(-1.2, 1.2),
    zeros=st.sampled_from([0, 0.3, 0.6]),
    correlation=st.floats(0.3, 0.9),
    covariate=st.sampled_from(["normal", "uniform", "exponential"]),
    deleted=st.floats(0.1, 0.5),
    phi=st.sampled_from([0, 0.2, 0.5, 0.8, 1]),
)
def test_deleting_at_random_biases_no_recommended_row(
    tail, zeros, correlation, covariate, deleted, phi
):
    rng, errors, ses = np.random.default_rng(0), [], []
    for _ in range(80):
        z = getattr(rng, covariate)(size=600)
        u = correlation * (z - z.mean()) / z.std() + (1 - correlation**2) ** 0.5 * rng.normal(
            size=600
        )
        y = np.exp(tail * u) if abs(tail) > 0.05 else u
        y *= rng.random(600) >= zeros
        seen = np.where(rng.random(600) < deleted, np.nan, y)
        options = {"phis": [phi], "draws": 100, "imputations": 10, "resamples": 50}
        method = "tilt" if phi else "spline"
        (row,) = sensitivity_of_mean(outcome=seen, proxy=z, methods=method, **options).rows
        assert row.recommended
        errors.append(row.estimate - y.mean())
        ses.append(row.se)
    assert abs(np.mean(errors)) < np.mean(ses) / 2


def test_the_spline_is_marked_where_a_long_tail_misleads_it():
    result, truth = populations.analysed("long tail", populations.RESPONSES[0], 0, n=5000)
    rows = {row.method: row for row in result.rows}
    assert rows["spline"].lower > truth and rows["spline"].misfit
    assert rows["tilt"].lower < truth < rows["tilt"].upper and not rows["tilt"].misfit
    assert "spline" not in str(result) and not result.notes


def test_a_tilt_that_cannot_reach_the_nonrespondents_is_marked(rng):
    x = np.append(rng.normal(size=200), rng.normal(9, size=50))
    y = np.append(rng.normal(x[:200], 0.3), np.full(50, np.nan))
    with pytest.warns(UnstableResultWarning, match="no reweighting of the respondents"):
        result = sensitivity_of_mean(outcome=y, proxy=x, methods="tilt", phis=[1])
    assert result.rows[0].unstable
    with pytest.warns(UnstableResultWarning, match="cannot stand for the nonrespondents"):
        result.completed(phi=1, count=1)


def test_a_weak_proxy_is_marked_at_any_phi_above_0():
    result, _ = populations.analysed("normal, ρ = 0.2", (0.4, -0.7, False, 0.1), 0, n=300)
    assert [row.unstable for row in result.rows] == [False, True, True, True, True]


def test_a_difference_holds_those_of_all_three(rng):
    z, group = rng.normal(size=4000), np.arange(4000) % 2
    y = np.exp(0.5 * z + 0.5 * rng.normal(size=4000))
    y[(group == 1) & (rng.random(4000) < y / (1 + y))] = np.nan
    options = {"by": group, "contrast": 0, "phis": [0, 1], "imputations": 5, "draws": 100}
    frame = sensitivity_of_mean(outcome=y, proxy=z, **options).to_frame().query("phi == 1")
    tilt = frame.query("method == 'tilt'").set_index("group")
    ml = frame.query("method == 'ml' and group == '1 - 0'").iloc[0]
    assert tilt["estimate"]["1 - 0"] == pytest.approx(tilt["estimate"].diff()["1"])
    assert tilt["se"]["1 - 0"] == pytest.approx(np.hypot(*tilt["se"][:2]), rel=0.05)
    linear = plain_tilt(z[1::2], y[1::2], np.ones(2000), 1, False) - y[::2].mean()
    for value in (ml["lower"], ml["upper"], linear):
        assert tilt["lower"]["1 - 0"] <= value <= tilt["upper"]["1 - 0"]
    assert frame.query("recommended")["method"].tolist() == ["tilt"] * 3


def test_only_the_recommended_rows_are_printed_but_all_are_kept(capsys):
    command = ["mean", str(ROOT / "examples/survey.csv"), "--formula", "income ~ age + schooling"]
    main(command)
    printed = capsys.readouterr().out
    assert [line.split()[0] for line in printed.split("\n\n")[1].splitlines()] == [
        *("method", "cc", "spline", "tilt", "tilt")
    ]
    assert "lambda" not in printed and "The estimate runs from" in printed
    frame = sensitivity_of_mean(SURVEY, "income ~ age + schooling").to_frame()
    assert len(frame) == 13
    assert frame.query("recommended")["method"].tolist() == ["spline", "tilt", "tilt"]
    for formula, data, options in [
        ("income > 45 ~ age", SURVEY, {}),
        ("income ~ age", SURVEY.dropna(), {"population_means": {"age": 45}}),
    ]:
        frame = sensitivity_of_mean(data, formula, draws=100, **options).to_frame()
        assert frame.query("recommended")["method"].tolist() == ["ml"] * 3


def test_a_census_keeps_the_error_of_who_responds(rng):
    z = rng.normal(size=800)
    y, chance = z + rng.normal(size=800), 1 / (1 + np.exp(0.7 * z - 0.8))
    options = {"fpc": np.ones(800), "phis": [0], "draws": 300, "imputations": 10, "resamples": 100}
    rows = pd.concat(
        sensitivity_of_mean(
            outcome=np.where(rng.random(800) < chance, y, np.nan), proxy=z, rng=rng, **options
        ).to_frame()
        for _ in range(150)
    ).groupby("method")
    assert rows["se"].max()["cc"] == 0
    ratios = (rows["se"].mean() / rows["estimate"].std()).drop("cc")
    assert ratios.tolist() == pytest.approx([1] * 4, abs=0.17)


@pytest.mark.slow
def test_the_tilts_pooled_copies_cover_the_mean_of_a_skewed_outcome():
    def covers(replicate):
        options = {"methods": "tilt", "draws": 100, "n": 600}
        result, truth = populations.analysed("lognormal", (0.7, 0.0, True, 1), replicate, **options)
        copies = result.completed(phi=1, count=10)
        pooled = pool(copies, lambda copy: (copy["outcome"].mean(), copy["outcome"].sem()))
        return pooled["lower"][0] <= truth <= pooled["upper"][0]

    assert_nominal(np.mean([covers(k) for k in range(400)]))


def test_the_tilt_is_not_judged_by_a_spline_that_was_left_out(rng):
    x = rng.normal(size=3000)
    y = np.where(
        rng.random(3000) < (x > 0) * 0.8, np.nan, np.abs(x) + x + rng.normal(size=3000) / 9
    )
    rows = sensitivity_of_mean(outcome=y, proxy=x, phis=[0, 0.001], draws=100).rows
    assert [(row.method, row.misfit) for row in rows if row.recommended] == [("tilt", False)] * 2
