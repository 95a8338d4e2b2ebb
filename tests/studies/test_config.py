import math

import pytest
import yaml

from nonignorable import InputError
from nonignorable.studies.config import checked_config, load_yaml
from nonignorable.studies.ppma.grid import Cell
from nonignorable.studies.sources import source_files
from tests.support import EXAMPLES, ROOT, SCHEMA, plan_for


def changed_jobs(**config):
    before = {job.name: job for job in plan_for().jobs()}
    return {job.name for job in plan_for(**config).jobs() if job != before.get(job.name)}


def test_the_config_file_holds_exactly_the_defaults():
    assert load_yaml(ROOT / "config" / "config.yaml") == checked_config({}, SCHEMA)


def test_values_are_read_as_meant():
    text = "{replications: 1e3, seed: '7', ppma: {lambdas: [inf, .inf, 1e-5, '0'], designs: 3a}}"
    plan = plan_for(**yaml.safe_load(text))
    assert (plan.ppma.replications, plan.ppma.seed) == (1000, 7)
    assert type(plan.ppma.replications) is int
    assert (plan.ppma.lambdas, plan.ppma.designs) == (["0", "1e-05", "inf"], ["3A"])
    assert plan_for(replications="null").ppl.replications == 200


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"sead": 1}, "unknown key sead; allowed here: seed, "),
        ({"ppma": {"lamdas": [1]}}, "unknown key ppma.lamdas; .*lambdas"),
        ({"ppma": {"lambdas": [-1]}}, "ppma.lambdas: -1.0 is less than the minimum of 0"),
        ({"ppma": {"lambdas": [math.nan]}}, "ppma.lambdas"),
        ({"replications": 0, "seed": 1.5}, "(?s)seed.*replications: 0 is less"),
        ({"ppma": {"designs": ["7A"]}}, "ppma.designs: unknown design '7A'. Allowed: 1A"),
        ({"ppl": {"truths": ["MM3"]}}, "ppl.truths: 'MM3' is not one of"),
        ({"ppma": {"methods": {"m": {"file": "none.py", "function": "f"}}}}, "no Python file"),
        ({"ppma": {"methods": {"../m": {"file": "a.py", "function": "f"}}}}, "ppma.methods"),
        ({"ppl": {"growth_hormone": {"records": "none.csv"}}}, "growth_hormone.records"),
    ],
)
def test_bad_settings_are_refused_by_name(config, message):
    with pytest.raises(InputError, match=message):
        plan_for(**config)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"outcome": {"terms": {"W": 1}}}, "skewed.outcome: unknown term 'W'"),
        ({"covariates": {"Z": {"distribution": "normal", "sd": 1}}}, "covariates.Z: .*sd"),
        ({"mechanisms": {"A": {"terms": {"Z^2": 1}}}}, "mechanisms.A: unknown term"),
    ],
)
def test_bad_scenarios_are_refused_by_name(change, message):
    scenario = load_yaml(EXAMPLES / "own.yaml")["ppma"]["scenarios"]["skewed"]
    with pytest.raises(InputError, match=message):
        plan_for(ppma={"scenarios": {"skewed": scenario | change}})


def test_a_setting_changes_only_the_jobs_that_it_affects():
    assert len(changed_jobs(seed=1)) == 156 + 27 + 1
    assert {name.split("/")[0] for name in changed_jobs(ppma={"posterior_draws": 500})} == {"ppma"}
    assert not any(name.startswith("ppma") for name in changed_jobs(ppl={"draws": 400}))
    designs = {name[14] + name[26] for name in changed_jobs(generators="printed")}
    assert designs == {"2A", "2B", "2C", "4E", "6B", "6C"}
    assert not changed_jobs(chunk_size=10, ppma={"designs": ["3A"], "lambdas": [1]})


def test_knots_are_interpolated_and_stay_within_the_papers():
    grid = plan_for().ppma
    knots = [
        grid.job(Cell("3A", n, "1")).settings["effort"]["knots"] for n in (50, 100, 250, 400, 5000)
    ]
    assert knots == [2, 2, 6, 10, 10]


def test_shards_depend_on_their_estimators_and_on_no_formatting():
    ppma = {path.stem for path in source_files("studies.ppma.simulate")}
    ppl = {path.stem for path in source_files("studies.ppl.simulate")}
    assert {"hot_deck", "donors", "variates", "generate", "streams"} <= ppma
    assert {"mixture", "patterns", "hazard", "grid"} <= ppl
    assert not (ppma | ppl) & {"typeset", "tables", "plotting", "verdicts"}
    assert "mixture" not in ppma
    assert "hot_deck" not in ppl
