import math
from functools import partial
from pathlib import Path

import pytest
import yaml

from nonignorable import InputError
from nonignorable.locations import PACKAGE
from nonignorable.pipeline.config import checked_config, grids_of, load_yaml, schema_at
from nonignorable.pipeline.own_files import copies_of
from nonignorable.pipeline.sources import Sources
from nonignorable.pipeline.yaml_files import to_yaml
from nonignorable.studies.user_code import UserFunction
from tests.support import DEFAULTS, DESIGNS, EXAMPLES, ROOT


def chosen_designs(**config):
    return grids_of(checked_config(config))["ppma"].designs


@pytest.mark.parametrize("keys", [(), ("ppma",), ("ppl",), ("ppl", "growth_hormone")])
def test_every_setting_has_a_default(keys):
    defaults = DEFAULTS
    for key in keys:
        defaults = defaults[key]
    assert list(defaults) == list(schema_at(*keys)["properties"])


def test_values_are_read_as_meant():
    text = "{replications: 1e3, seed: '7', ppma: {lambdas: [inf, .inf, 1e-1, '0'], designs: 3a}}"
    config = checked_config(yaml.safe_load(text), {"ppl": None})
    assert (config["replications"], config["seed"]) == (1000, 7)
    assert type(config["replications"]) is int
    assert config["ppma"]["lambdas"] == [math.inf, 0.1, 0]
    assert chosen_designs(**config) == [DESIGNS["3A"]]
    assert checked_config({"replications": "null"}) == DEFAULTS


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"sead": 1}, "unknown key sead; allowed here: seed, "),
        ({"ppma": {"lamdas": [1]}}, "unknown key ppma.lamdas; .*lambdas"),
        ({"ppma": {"lambdas": [-1]}}, "ppma.lambdas: -1.0 is less than the minimum of 0"),
        ({"ppma": {"lambdas": [1e-6]}}, "ppma.lambdas: 1e-06 .* 0 or at least 0.01"),
        ({"ppma": {"lambdas": [math.nan]}}, "ppma.lambdas"),
        ({"replications": 0, "seed": 1.5}, "(?s)seed.*replications: 0 is less"),
        ({"ppma": {"designs": ["7A"]}}, "ppma.designs: unknown design '7A'. Allowed: 1A"),
        ({"ppma": {"burn_in": 10**12}}, "ppma.burn_in: .* greater than the maximum of 10000000"),
        ({"ppma": {"thin": 10**12}}, "ppma.thin: .* greater than the maximum"),
        ({"ppl": {"growth_hormone": {"fits": 10**12}}}, "fits: .* greater than the maximum"),
        ({"ppl": {"models": ["MM3"]}}, "ppl.models: unknown model 'MM3'. Allowed: SM0"),
        ({"ppma": {"methods": {"m": {"file": "none.py", "function": "f"}}}}, "no Python file"),
        ({"ppma": {"methods": {"../m": {"file": "a.py", "function": "f"}}}}, "ppma.methods"),
    ],
)
def test_bad_settings_are_refused_by_name(config, message):
    with pytest.raises(InputError, match=message):
        chosen_designs(**config)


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
        chosen_designs(ppma={"scenarios": {"skewed": scenario | change}})


def test_knots_are_interpolated_and_stay_within_the_papers():
    knots = [DESIGNS["3A"].effort(n, DEFAULTS["ppma"]).knots for n in (50, 100, 250, 400, 5000)]
    assert knots == [2, 2, 4, 5, 5]
    assert DESIGNS["2B"].effort(400, DEFAULTS["ppma"]).knots == 2
    assert DESIGNS["2B"].effort(400, DEFAULTS["ppma"] | {"knots": 7}).knots == 7


def test_shards_depend_on_their_estimators_and_on_no_formatting():
    storing = (PACKAGE / "pipeline", PACKAGE / "store")
    ppma, ppl = (
        {path.stem for path in Sources.of(ROOT / "workflow/scripts" / name, without=storing).files}
        for name in ("simulate_ppma.py", "simulate_ppl.py")
    )
    assert {"simulate_ppma", "hot_deck", "variates", "samples", "streams"} <= ppma
    assert {"mixture", "patterns", "hazard", "sampling"} <= ppl
    assert not (ppma | ppl) & {"typeset", "layout", "plotting", "compare", "shards"}
    assert "mixture" not in ppma
    assert "hot_deck" not in ppl


def test_a_digest_follows_local_imports_and_ignores_only_comments_docstrings_and_layout(tmp_path):
    (tmp_path / "helpers").mkdir()
    (tmp_path / "main.py").write_text("import numpy\nfrom helpers import outer\n")
    (tmp_path / "helpers/outer.py").write_text("def f():\n    from .inner import g\n")

    def digest(text):
        Path(tmp_path, "helpers/inner.py").write_text(text)
        return Sources.of(tmp_path / "main.py").digest

    plain = digest("def g():\n    return '# a'\n")
    assert digest('"""Why."""\n\ndef g():\n    """How."""\n    return ("# a")  # so\n') == plain
    assert digest("def g():\n    return '# b'\n") != plain


def test_a_digest_follows_imports_from_the_working_folder_and_the_path(tmp_path, monkeypatch):
    files = [tmp_path / name for name in ("methods/mine.py", "mypkg/core.py", "lib/other.py")]
    for file, text in zip(files, ["import numpy, mypkg.core", "import other", ""], strict=True):
        file.parent.mkdir()
        file.write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "lib")
    assert list(Sources.of(files[0]).files) == [file.resolve() for file in files]


def test_a_digest_is_the_same_under_every_version_of_python(tmp_path):
    # The digest below is what Python 3.11, 3.12 and 3.13 each give.
    (tmp_path / "code.py").write_text(
        "class A:\n    def f(self, *a, b=None):\n        return f\"{a['é']!r:>{b}} {b:{b}.{b}f}\"\n"
        "for (i, j) in [lambda: (yield)]:\n    x = i[j, *i], u'', 0, ''\n",
        encoding="utf-8",
    )
    assert Sources.of(tmp_path / "code.py").digest == "c9897a4f6a405ce1"


def test_a_source_that_is_deleted_during_a_run_is_named(tmp_path):
    (source := tmp_path / "mine.py").write_text("x = 1")
    planned = Sources.of(source)
    source.unlink()
    with pytest.raises(InputError, match=r"mine\.py was moved or deleted during the run"):
        planned.verify()


def test_each_call_of_a_users_function_has_its_own_options(tmp_path):
    (tmp_path / "mine.py").write_text("def f(x, seen):\n    seen.append(x)\n    return seen\n")
    entry = {"file": tmp_path / "mine.py", "function": "f", "options": {"seen": [0]}}
    function = partial(UserFunction(entry, "x", "fit"), (0,))
    assert [function(1), function(2), entry["options"]["seen"]] == [[0, 1], [0, 2], [0]]


def test_a_results_folder_keeps_a_users_own_copy_of_the_scenarios(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert copies_of(checked_config()) == {}
    (tmp_path / "config").mkdir()
    (own := tmp_path / "config/ppma-scenarios.yaml").touch()
    assert copies_of(checked_config()) == {Path("code/config/ppma-scenarios.yaml"): own.resolve()}


def test_quoted_words_and_codes_reach_a_function_as_text_and_survive_being_saved(tmp_path):
    options = "{a: 'no', b: '010', c: '09', d: true, e: '5'}"
    (file := tmp_path / "a.yaml").write_text(
        f"ppma: {{methods: {{m: {{file: m, function: f, uses_lambda: no, options: {options}}}}}}}"
    )
    for _ in range(2):
        settings = checked_config(load_yaml(file))
        expected = {"a": "no", "b": "010", "c": "09", "d": True, "e": 5}
        assert settings["ppma"]["methods"]["m"]["options"] == expected
        file.write_text(to_yaml(settings))
