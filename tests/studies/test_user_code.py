"""Sweeps, users' methods, and users' truths, models and criteria, without the workflow."""

import io
import itertools
import re
import runpy
import warnings
from dataclasses import asdict, replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nonignorable import InputError, paired_differences, simulate_sample
from nonignorable.comparison.runs import compare_runs
from nonignorable.pipeline.config import checked_config, grids_of
from nonignorable.pipeline.sources import Sources
from nonignorable.store.assemble import assemble
from nonignorable.store.recipe import Recipe
from nonignorable.store.shards import Shard, write_shard
from nonignorable.studies.ppl import generate as ppl_rows
from nonignorable.studies.ppl import user_criterion
from nonignorable.studies.ppl.generate import draw_trials
from nonignorable.studies.ppl.study import PPL
from nonignorable.studies.ppma import figures
from nonignorable.studies.ppma.figures import sweep
from nonignorable.studies.ppma.samples import SCHEMA, draw_samples
from nonignorable.studies.ppma.simulate import fit_all
from nonignorable.studies.ppma.study import PPMA
from nonignorable.studies.ppma.user_method import simulate_method
from nonignorable.studies.study import TableTitle
from tests.support import (
    DEFAULTS,
    DESIGNS,
    EXAMPLES,
    TRUTHS,
    configure,
    measures_of,
    ppl_shard,
)

CODE = """
import numpy as np
from scipy import stats

def draw(n, rng, shift, size=1.0):
    z, error, other = rng.normal(size=(3, n))
    return size * (shift + z + error), z, rng.random(n) < 0.3, {"other": other}

def truth(shift, size=1.0):
    return size * shift

def method(y, x, z, lam, rng, extra):
    seen = y[~np.isnan(y)]
    mean, se = seen.mean(), stats.sem(seen)
    return RESULT

def trial(n, rng):
    arms = rng.normal(size=(2, n, 3))
    arms[rng.random((2, n)) < 0.06, 2:] = np.nan
    return TRIAL

def fit(arms, draws, rng):
    "Independent visits of SD 1 about one mean, which has a flat prior. Dropout is ignored."
    y = np.vstack(arms)
    mean = rng.normal(np.nanmean(y), np.sum(~np.isnan(y)) ** -0.5, draws)
    log_likelihood = np.nansum(stats.norm.logpdf(y[:, :, None], mean), axis=1)
    replicated = [rng.normal(mean[:, None], 1, (draws, 3)) for _ in arms]
    return FIT

def change(y):
    return SUMMARY

def criterion(arms, log_likelihood, replicated):
    return CRITERION
"""
PARTS = {
    "RESULT": "mean, se",
    "TRIAL": "arms",
    "FIT": "log_likelihood, replicated",
    "SUMMARY": "np.nan_to_num(y[:, -1] - y[:, 0])",
    "CRITERION": "-2 * log_likelihood.sum(axis=0).mean()",
}


def entry(function, **keys):
    return {"file": "mine.py", "function": function, **keys}


@pytest.fixture(autouse=True)
def write_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(**parts):
        text = CODE
        for name, part in (PARTS | parts).items():
            text = text.replace(name, part)
        (tmp_path / "mine.py").write_text(text)

    write()
    return write


def config_of(vary, **options):
    scenarios = {"own": entry("draw", vary=vary, true_mean="truth")}
    return {"ppma": {"designs": ["own"], "scenarios": scenarios, **options}}


def grid_of(vary, **options):
    return grids_of(checked_config(config_of(vary, **options)))["ppma"]


def method_shards(vary, count=20, name="mine"):
    for (_, mechanism), variant in grid_of(vary).variants.items():
        if variant.vary:
            cell = {"scenario": "own", "mechanism": mechanism, "n": "50", "lambda_a": None}
            settings = {"design": asdict(variant.design), "own_scenario": False}
            recipe = Recipe(
                "", cell, 1, settings | {"method": entry("method", name=name)}, "", count
            )
            yield assemble(recipe, partial(simulate_method, recipe, log=io.StringIO()), SCHEMA)


def rows_of(shards):
    return pd.concat(PPMA.frames_of_shards(shards), ignore_index=True)


def test_levels_are_crossed_and_each_has_its_own_data_and_truth(tmp_path):
    vary = {"shift": [0, "5"], "size": [1, 2.5]}
    assert grid_of(vary, builtin=["cc"], sample_sizes=[50]).shards == [
        f"ppma/scenario-own/shift-{shift}/size-{size}/mechanism-A/n-50/lambda-0"
        for shift, size in itertools.product("05", ["1", "2.5"])
    ]
    rows = rows_of(method_shards(vary))
    assert rows["truth"].equals(rows["shift"] * rows["size"])
    assert (rows["estimate"] / rows["size"] - rows["shift"]).round(9).is_unique
    alone = rows_of(method_shards({"size": [2.5], "shift": [5]}))
    assert alone["estimate"].tolist() == rows["estimate"].tolist()[-20:]
    configure(tmp_path, config_of(vary))
    data = simulate_sample("own", 50, 19, seed=1, shift=5, size=2.5)
    assert (list(data), data["y"].mean()) == (
        ["y", "x", "z1", "other"],
        pytest.approx(alone["estimate"][19]),
    )
    with pytest.raises(InputError, match=r"each factor of own: shift \(0, 5\), size"):
        simulate_sample("own", 50, 0, shift=5)


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({"shift": []}, r"own.vary.shift: \[\] should be non-empty"),
        ({"shift": [1, 1.0]}, "own.vary.shift has a level twice"),
        ({"shift": [1, "a"]}, "numbers or words"),
        ({"shift": ["a/b"]}, "'a/b' cannot be part of a path"),
        ({"n": [50]}, "Use ppma.sample_sizes"),
        ({"shift": [1], "sizes": [1]}, "unexpected keyword argument 'sizes'"),
        ({"size": [1]}, "missing a required argument: 'shift'"),
        (
            {key: list(range(100)) for key in "abcdef"},
            "1,000,000,000,000 shards .* may have 10,000",
        ),
        ({"shift": list(range(2000))}, "12,000 shards"),
    ],
)
def test_a_faulty_grid_is_refused_by_name(vary, message):
    with pytest.raises(InputError, match=message):
        next(method_shards(vary))


def test_a_methods_rows_do_not_depend_on_which_others_run():
    design, effort = DESIGNS["2B"].design, DESIGNS["2B"].effort(100, DEFAULTS["ppma"])

    def rows(methods):
        return pd.DataFrame(fit_all(draw_samples(design, 100, 1, range(9)), methods, "1", effort))

    together = rows(PPMA.methods)
    for method in PPMA.methods:
        assert rows([method]).equals(together.query("method == @method").reset_index(drop=True))
    grid = grid_of({"shift": [0]}, builtin=["bnpm-ml", "True", "CC"])
    assert grid.methods_of(design) == ["CC", "True", "PPMA-ML"]
    with pytest.raises(InputError, match="no method to run on own-A"):
        grid_of({"shift": [0]}, builtin=[])


def test_rejection_is_the_t_tests_power_by_a_p_value_or_by_an_interval(write_code):
    def measures(result):
        write_code(RESULT=result)
        rows = rows_of(method_shards({"shift": [0, 0.5]}, 600))
        found = PPMA.measure("own-a", rows, {"null_value": 0})
        return rows, found.pivot(index="shift", columns="measure", values="value")

    rows, by_test = measures(
        "dict(estimate=mean, p_value=stats.ttest_1samp(seen, 0).pvalue, mine=extra['other'][0])"
    )
    _, by_interval = measures("mean, se, *stats.t.interval(0.95, len(seen) - 1, mean, se)")
    power = stats.nct.sf(stats.t.ppf(0.975, 34), 34, 0.5 * np.sqrt(35 / 2))
    assert by_test["rejection"].tolist() == pytest.approx([0.05, power], abs=0.05)
    assert by_test["rejection"].tolist() == pytest.approx(by_interval["rejection"].tolist())
    assert by_test["bias"].notna().all() and by_test[["coverage", "ciw"]].isna().all(axis=None)
    assert rows["mine"].is_unique and rows["mine"].std() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("result", "status"),
    [
        ("mean", "ok"),
        ("None", "failed: it returned None"),
        ("np.nan", "failed: no finite estimate"),
        ("mean, np.nan", "failed: no finite interval"),
        ("dict(estimate=mean, p_value=2)", "failed: a p-value that is not between 0 and 1"),
    ],
)
def test_what_counts_as_a_methods_failure(write_code, result, status):
    write_code(RESULT=result)
    assert set(rows_of(method_shards({"shift": [0]}, 2))["status"]) == {status}


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("1, 2, 3", "3 items"),
        ("seen, se", "something other than one number as its estimate"),
        ("dict(se=se)", "only se"),
        ("dict(estimate=mean, lower=0)", "only estimate, lower"),
        ("dict(estimate=mean, shift=1)", "shift, which is a column already"),
    ],
)
def test_a_method_that_returns_the_wrong_shape_is_refused(write_code, result, message):
    write_code(RESULT=result)
    with pytest.raises(InputError, match=f"The method mine returned {message}"):
        next(method_shards({"shift": [0]}))


def test_a_users_table_has_the_decimals_of_its_numbers_and_is_paired_by_its_levels():
    vary = {"size": [0.001], "shift": [0, 1]}
    rows = rows_of([*method_shards(vary), *method_shards(vary, name="twin")])
    table, values = PPMA.lay_out(TableTitle("own-a", ""), PPMA.measure("own-a", rows, {}))
    assert "size = 0.001, n = 50." in table.caption and table.header[:2] == ["shift", "Method"]
    shown = [float(row[table.header.index("RMSE")]) for row in table.rows]
    assert shown == pytest.approx(values["rmse"] / 1000, rel=0.03)
    paired = paired_differences(rows, "mine").query("measure == 'mse'")
    assert paired[["shift", "value", "used"]].to_numpy().tolist() == [[0, 0, 20], [1, 0, 20]]


def test_one_wild_cell_flattens_no_figure():
    measures = PPMA.measure("own-a", rows_of(method_shards({"shift": [0, 1, 2, 3]})), {})
    measures.loc[measures["shift"] == 3, "value"] *= 1e6
    figure = figures.nested_loop(measures, figures.grid_of(measures, {}))
    assert 0.1 < np.ptp(figure.axes[0].get_ylim()) < 6
    assert [axes.get_yscale() for axes in sweep(measures).axes] == ["symlog"] * 3 + ["linear"]


def test_the_figures_show_every_cell_and_an_infinite_level():
    rows = rows_of(method_shards({"shift": [0, 1, 2], "size": [1, 2]}))
    measures = PPMA.measure("own-a", rows, {})
    grid = figures.grid_of(measures, {})
    by_measure = measures.set_index("measure")["value"]
    (_, bias), *_ = (axes.patches for axes in figures.nested_loop(measures, grid).axes)
    assert bias.get_data().values.tolist() == by_measure["bias"].tolist()
    (zips,) = figures.zip_plots(rows, grid).axes
    assert [float(text.get_text()) for text in zips.texts] == pytest.approx(
        100 * by_measure["coverage"]
    )
    assert zips.get_yticklabels()[-1].get_text() == "2, 2"

    *_, width, _ = sweep(measures.assign(shift=measures["shift"].replace(2, np.inf))).axes
    assert [text.get_text() for text in width.get_xticklabels()] == ["0", "1", "∞"]
    assert np.isfinite(width.lines[0].get_xydata()).shape == (3, 2) and width.get_ylim()[0] == 0


def test_an_edit_reruns_only_the_functions_that_use_what_was_edited(tmp_path):
    def digests(helper, other, more=""):
        (tmp_path / "a.py").write_text(
            f"def h(): return {helper}\ndef f(): return h()\ndef g(): return {other}\n{more}"
        )
        return [Sources.of((tmp_path / "a.py", name)).digest for name in "fg"]

    def changed(before, after):
        return [a != b for a, b in zip(digests(*before), digests(*after), strict=True)]

    assert changed((1, 1), (2, 1)) == [True, False]
    assert changed((1, 1), (1, 2)) == [False, True]
    for indirect in ("TABLE = [g]", "FOUND = globals()"):
        assert changed((1, 1, indirect), (1, 2, indirect)) == [True, True]


def trial_shard(model, count=12, criterion=None, function=None):
    fitted = {"model": entry("fit")} if model == "own" else {"priors": None}
    settings = {"arms": entry("trial"), **fitted, "draws": 400}
    schema = user_criterion.SCHEMA if criterion else ppl_rows.SCHEMA
    settings |= (
        {"criterion": (function or entry("criterion")) | {"name": criterion}}
        if criterion
        else {"artefact": None}
    )
    recipe = Recipe("", {"truth": "mine", "n": "40", "model": model}, 1, settings, "", count)
    return assemble(recipe, partial(PPL.simulate, recipe), schema)


def test_a_users_truth_is_simulated_as_it_is_written_and_the_papers_say_what_they_discard(tmp_path):
    trials = list(draw_trials("mine", entry("trial"), 40, 2021, range(300)))
    assert np.isnan([trial.arms for trial in trials])[..., -1].mean() == pytest.approx(
        0.06, abs=0.005
    )
    assert not any(trial.redraws for trial in draw_trials("own", TRUTHS["SM0"], 20, 0, range(20)))
    configure(tmp_path, {"ppl": {"own_truths": {"mine": entry("trial")}}})
    sample = simulate_sample("mine", 40, 7)
    np.testing.assert_array_equal(sample.query("arm == 2")[["y1", "y2", "y3"]], trials[7].arms[1])

    shard = ppl_shard("SM0", 50, "MM1", range(30))
    count = shard.to_frame()["redraws"].sum()
    for table in ("S.3", "S.4", "picks"):
        laid_out, _ = PPL.lay_out(TableTitle(table, ""), measures_of(PPL, table, [shard]))
        assert count and f"{count} were, to keep 30" in laid_out.caption


def test_a_users_model_and_criterion_see_the_fits_of_the_models_own_shard():
    models = ["SM0", "MM1", "MM2", "own"]
    shards = [trial_shard(model, criterion=name) for model in models for name in (None, "mine")]
    rows = pd.concat(PPL.frames_of_shards(shards), ignore_index=True)
    assert len(rows) == 48 and {*rows["status"], *rows["mine_status"]} == {"ok"}
    np.testing.assert_allclose(rows["mine"], rows["deviance"], rtol=1e-6)
    own = rows.query("model == 'own'")
    # It has one parameter, and predicts a change of variance 2 in each arm.
    assert own[["p_d_variance", "complexity_t2"]].mean().tolist() == pytest.approx([1, 4], rel=0.15)

    table, values = PPL.lay_out(TableTitle("picks", ""), measures_of(PPL, "picks", shards))
    assert "The candidates are SM0, MM1, MM2, own" in table.caption
    np.testing.assert_allclose(values.groupby("criterion")["share"].sum(), 1)
    winners = rows.pivot(index="replicate", columns="model", values="mine").idxmin(axis=1)
    shares = values.query("criterion == 'mine'").set_index("model")["share"]
    assert shares.to_dict() == {model: (winners == model).mean() for model in models}
    assert set(values.query("criterion == 'DIC, plug-in pD'")["candidates"]) == {"SM0 MM1 MM2"}


@pytest.mark.parametrize("model", ["SM0", "MM1", "MM2"])
def test_a_users_truth_is_judged_alike_in_any_units_and_with_an_empty_pattern(write_code, model):
    plain = trial_shard(model, 5).to_frame()
    write_code(TRIAL="1000 + 200 * arms")
    scaled = trial_shard(model, 5).to_frame()
    np.testing.assert_allclose(scaled["loss_t2"], 200**2 * plain["loss_t2"], rtol=1e-3)
    np.testing.assert_allclose(scaled["p_d_variance"], plain["p_d_variance"], rtol=1e-3)
    # Nobody leaves after the first visit, and T1 has a variance of about 2 in each arm.
    assert plain["complexity_t1"].mean() == pytest.approx(4, rel=0.25)
    write_code(TRIAL="np.where(np.arange(n)[:, None] * np.arange(3) < 8, arms, np.nan)")
    assert set(trial_shard(model, 2).to_frame()["status"]) == {
        "failed: TooFewSubjects: each arm needs 6 completers"
    }


def test_a_criterions_failures_are_counted_apart_from_its_models(write_code, tmp_path):
    write_code(CRITERION="1 / int(arms[0][0, 0] > 0)")
    shards = [
        trial_shard(model, criterion=name) for model in ("MM1", "own") for name in (None, "c")
    ]
    failed = sum(
        t.arms[0][0, 0] <= 0 for t in draw_trials("mine", entry("trial"), 40, 1, range(12))
    )
    picks = measures_of(PPL, "picks", shards).set_index(["summary", "model"])
    assert picks.loc[("c", "own"), ["value", "failed"]].tolist() == [0.5, failed] and failed
    assert picks.loc[("Loss T1", "own"), "failed"] == 0
    table, _ = PPL.lay_out(TableTitle("S.3", ""), measures_of(PPL, "S.3", shards))
    assert f"c of own, up to {failed} of 12" in table.caption

    write_code()
    for name, criterion in {"flaky": shards[1], "sound": trial_shard("MM1", criterion="c")}.items():
        (tmp_path / name / "shards/ppl").mkdir(parents=True)
        for k, (header, rows) in enumerate([shards[0], criterion]):
            header = header._replace(recipe=replace(header.recipe, name=str(k)))
            write_shard(tmp_path / name / f"shards/ppl/{k}.parquet", Shard(header, rows))
    sentences = compare_runs(tmp_path / "flaky", tmp_path / "sound").sentences
    assert f"c of MM1 failed on {failed} of 12 fits in the first run" in " ".join(sentences)


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ({"TRIAL": "arms[0]"}, "The truth mine must return two arrays"),
        ({"TRIAL": "arms[:, :, ::-1]"}, "The truth mine .* NaN only after"),
        ({"TRIAL": "arms[0].T, arms[1].T"}, "The truth mine .* 2 to 20 visits"),
        (
            {"FIT": "log_likelihood.T, replicated"},
            r"The model own .* \(400, 80\), and not \(80, 400\)",
        ),
        ({"FIT": "log_likelihood, arms"}, r"The model own .* the shape \(400, 3\)"),
        ({"CRITERION": "log_likelihood[0]"}, "The criterion c must return one number"),
    ],
)
def test_a_function_that_returns_the_wrong_shape_is_refused(write_code, part, message):
    write_code(**part)
    with pytest.raises(InputError, match=message):
        trial_shard("own", criterion="c")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"criteria": {"deviance": entry("criterion")}},
            "ppl.criteria.deviance: that name is taken",
        ),
        ({"own_models": {"mm1": entry("fit")}}, "ppl.own_models.mm1: that name is taken"),
        (
            {"own_truths": {"mine": {"file": "mine.py"}}},
            "own_truths.mine: 'function' is a required",
        ),
        ({"criteria": {"c": entry("criterion")}, "draws": 100_000}, "400,000,000 log likelihoods"),
    ],
)
def test_faulty_settings_of_the_second_study_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        grids_of(checked_config({"ppl": options}))


def test_the_guides_waic_is_that_of_the_loo_package():
    # From R's loo 2.9.0: loo::waic(outer(1:200, 1:30, function(s, i) -2 - i/10 + sin(s*i) * i/20))
    subject, draw = np.ogrid[1:31, 1:201]
    log_likelihood = -2 - subject / 10 + np.sin(draw * subject) * subject / 20
    waic = runpy.run_path(str(EXAMPLES / "criteria.py"))["waic"]
    assert waic([], log_likelihood, []) == pytest.approx(225.8602603098, rel=1e-10)


GLOBALS = "stats.t.rvs(6) + np.random.rand() + __import__('random').random()"


def test_the_global_generators_are_seeded_for_each_call_and_take_nothing_from_rng(
    write_code, tmp_path
):
    def rows(name, count):
        return rows_of(method_shards({"shift": [0]}, count, name))

    write_code(RESULT="dict(estimate=mean, own=rng.random())")
    plain = rows("mine", 6)
    write_code(RESULT=f"dict(estimate=mean, other={GLOBALS}, own=rng.random())")
    assert rows("mine", 6)[list(plain)].equals(plain)

    text = (
        (tmp_path / "mine.py")
        .read_text()
        .replace("rng.normal(size=(3, n))", "stats.norm.rvs(size=(3, n))")
    )
    (tmp_path / "mine.py").write_text(text + "np.random.seed(1)\n")
    mine, fewer, twin = rows("mine", 6), rows("mine", 3), rows("twin", 6)
    assert mine["other"].is_unique and mine[:3].equals(fewer)
    assert mine["estimate"].is_unique and mine["estimate"].equals(twin["estimate"])


def test_a_truth_a_model_and_a_criterion_may_use_the_global_generators(write_code):
    write_code(
        TRIAL=f"arms + {GLOBALS}",
        FIT=f"log_likelihood + {GLOBALS}, replicated",
        CRITERION=f"log_likelihood.mean() + {GLOBALS}",
    )
    more, fewer = (trial_shard("own", count, "c").to_frame() for count in (4, 2))
    assert more["c"].is_unique and more[:2].equals(fewer)


@pytest.mark.parametrize(
    ("line", "top", "message"),
    [
        ("rng = np.random.default_rng()", "", "other data when one replicate is drawn twice"),
        ("rng = OWN", "OWN = np.random.default_rng(1)", "other data when one replicate"),
        (
            "rng = np.random.default_rng(rng.integers(9999) + SEED)",
            "SEED = np.random.default_rng().integers(2**40)",
            "other data",
        ),
        ("rng = np.random.default_rng(1)", "", "the same data in every replicate"),
        ("np.random.seed(1); rng = np.random", "", "the same data in every replicate"),
    ],
)
def test_randomness_that_cannot_be_arranged_is_refused(tmp_path, line, top, message):
    text = re.sub(
        r"(def (draw|trial)\(.*\n)", rf"\1    {line}\n", (tmp_path / "mine.py").read_text()
    )
    (tmp_path / "mine.py").write_text(text + top)
    configure(
        tmp_path, config_of({"shift": [0]}) | {"ppl": {"own_truths": {"mine": entry("trial")}}}
    )
    with pytest.raises(InputError, match=f"The scenario own gives {message}"):
        simulate_sample("own", 50, 0, shift=0)
    with pytest.raises(InputError, match=f"The truth mine gives {message}"):
        simulate_sample("mine", 50, 0)


@pytest.mark.parametrize(("missing", "has_proxy"), [(0, True), (1, True), (48, True), (49, False)])
def test_a_method_is_called_however_little_or_much_is_missing(
    write_code, tmp_path, missing, has_proxy
):
    write_code(RESULT="dict(estimate=mean, proxy=x[~np.isnan(y)].mean())")
    text = (tmp_path / "mine.py").read_text()
    (tmp_path / "mine.py").write_text(
        text.replace("rng.random(n) < 0.3", f"np.arange(n) < {missing}")
    )
    with warnings.catch_warnings(action="ignore"):
        rows = rows_of(method_shards({"shift": [0]}, 3))
    assert set(rows["status"]) == {"ok"}
    np.testing.assert_allclose(rows["proxy"], rows["estimate"] if has_proxy else np.nan)


NAMED = "dict(estimate=1, lower=0, se=2, upper=3)"


@pytest.mark.parametrize(
    "result",
    [
        f"__import__('pandas').Series({NAMED})",
        f"__import__('collections').namedtuple('R', {NAMED})(**{NAMED})",
        f"__import__('dataclasses').make_dataclass('R', {NAMED})(**{NAMED})",
        f"__import__('types').SimpleNamespace(**{NAMED})",
        "__import__('collections').namedtuple('R', 'mean std_err ci_low ci_high')(1, 2, 0, 3)",
        "__import__('pandas').Series([1, 2, 0, 3])",
    ],
)
def test_a_named_result_is_read_by_name(write_code, result):
    write_code(RESULT=result)
    rows = rows_of(method_shards({"shift": [0]}, 1))
    assert rows[["estimate", "se", "lower", "upper"]].to_numpy().tolist() == [[1, 2, 0, 3]]


def test_names_that_are_not_those_of_an_estimate_are_refused(write_code):
    write_code(RESULT="stats.ttest_1samp(seen, 0)")
    with pytest.raises(InputError, match="returned only statistic, pvalue"):
        next(method_shards({"shift": [0]}))


def test_a_scenarios_and_a_models_named_results_are_read_by_name(write_code, tmp_path):
    plain = rows_of(method_shards({"shift": [0]}, 2)), trial_shard("own", 2).to_frame()
    write_code(FIT="dict(replicated=replicated, log_likelihood=log_likelihood)")
    named = "return dict(missing=rng.random(n) < 0.3, z=z, y=size * (shift + z + error))"
    (tmp_path / "mine.py").write_text(
        re.sub(r"return size \* \(.*", named, (tmp_path / "mine.py").read_text())
    )
    assert rows_of(method_shards({"shift": [0]}, 2)).equals(plain[0])
    assert trial_shard("own", 2).to_frame().equals(plain[1])


def test_a_methods_degrees_of_freedom_set_its_interval(write_code):
    write_code(RESULT="dict(estimate=0, se=1, df=3)")
    rows = rows_of(method_shards({"shift": [0]}, 1))
    assert rows["upper"][0] == pytest.approx(3.182446, abs=1e-6)


SUMMARY = entry("change", is_summary=True)


def test_t2_written_as_ones_own_gives_the_built_in_loss_and_a_finite_k_decides_the_picks():
    models = ["SM0", "MM2", "own"]
    shards = [trial_shard(m, 12, *own) for m in models for own in ((), ("Mine", SUMMARY))]
    rows = pd.concat(PPL.frames_of_shards(shards), ignore_index=True)
    np.testing.assert_allclose(rows["loss_mine"], rows["loss_t2"], rtol=0.01)
    losses = PPL.measure("mine-n40", rows, {"k": 1}).query("summary == 'Mine' and measure == 'c_k'")
    by_hand = rows.assign(loss=rows["complexity_mine"] + rows["gof_mine"] / 2)
    assert losses["value"].tolist() == pytest.approx(
        by_hand.groupby("model", sort=False)["loss"].mean()
    )
    picks = PPL.measure("picks", rows, {"k": 1}).query("summary == 'Loss Mine'")
    winners = by_hand.pivot(index="replicate", columns="model", values="loss").idxmin(axis=1)
    assert picks["value"].tolist() == [(winners == model).mean() for model in models]


def test_a_summary_that_ignores_dropout_fails_and_one_of_another_shape_is_refused(write_code):
    write_code(SUMMARY="y[:, -1]")
    (status,) = trial_shard("MM1", 1, "s", SUMMARY).to_frame()["s_status"]
    assert status == "failed: the summary is not finite for some subject"
    write_code(SUMMARY="y")
    with pytest.raises(InputError, match="The summary s must return a number for each subject"):
        trial_shard("MM1", 1, "s", SUMMARY)
