"""Following a message's advice to the letter gives the right number, in both interfaces.

Each case spoils a clean table in one way. Its right number is that of the clean table.
"""

import ast
import inspect
import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import nonignorable
from nonignorable import InputError, read_table
from nonignorable.cli.main import build_parser
from nonignorable.errors import Option, spelled
from tests.analysis.commands import INPUTS, run
from tests.support import ROOT

FUNCTIONS = {
    "mean": nonignorable.sensitivity_of_mean,
    "effect": nonignorable.treatment_effect,
    "dropout": nonignorable.compare_dropout_models,
}
READING = set(inspect.signature(read_table).parameters)
SURVEY = pd.read_csv(INPUTS / "survey.csv").assign(g=np.resize(["EU", "AS", "AF"], 60))
TRIAL = pd.read_csv(INPUTS / "trough-labels.csv").assign(
    visit=lambda rows: rows["visit"].str[:6], base=lambda rows: rows["base"].astype(float)
)
START = TRIAL.drop_duplicates("id").assign(score=lambda rows: rows["base"])
LONG = {"subject": ["id"], "time": "visit", "outcome": "score", "arm": "arm", "baseline": "base"}
DEFAULTS = {
    "mean": {"formula": "y ~ age + school + g", "methods": ["ml"], "phis": [0.5]},
    "effect": LONG | {"assumptions": ["mar"], "variances": ["jackknife"]},
    "dropout": LONG | {"models": ["mixture"]},
}
FEW = SURVEY.index < 3
YES_NO = SURVEY.assign(y=(SURVEY["y"] > 48).astype(float).where(SURVEY["y"].notna()))
SCALE = SURVEY.assign(y=SURVEY["y"] // 10)
RESTARTED = pd.read_csv(INPUTS / "ids-restart-by-site.csv").rename(
    columns={"patient": "id", "week": "visit"}
)
CHANGES = TRIAL.assign(score=TRIAL["score"] - TRIAL["base"])
RARE = pd.concat([TRIAL, TRIAL.query("visit == 'Week 2'")[:4].assign(visit="Week 3", score=20)])
NEGATIVE = pd.read_csv(INPUTS / "negative-codes.csv")


class Case(NamedTuple):
    command: str
    spoilt: pd.DataFrame
    #: For each refusal in turn, which of its options is true of these data.
    choices: list[int]
    clean: pd.DataFrame
    options: dict = {}  # noqa: RUF012
    clean_options: dict = {}  # noqa: RUF012
    #: With value labels, the file is Stata's.
    labels: dict | None = None


def coded(column, code, data=SURVEY, rows=FEW):
    return data.assign(**{column: data[column].astype(object).mask(rows, code).infer_objects()})


CASES = {
    "negative codes": Case(
        "mean", NEGATIVE, [0], NEGATIVE.where(NEGATIVE >= 0), *[{"formula": "income ~ age"}] * 2
    ),
    "a word and then a code": Case(
        "mean", coded("y", "refused", SURVEY.fillna(-99)), [0, 0], coded("y", np.nan)
    ),
    "a covariate's code": Case(
        "mean", coded("age", -1), [0, 0], coded("age", np.nan), {}, {"mark_gaps": True}
    ),
    "a covariate's word": Case(
        "mean", coded("age", "dk"), [0, 0], coded("age", np.nan), {}, {"mark_gaps": True}
    ),
    "a real value that is a code elsewhere": Case(
        "mean",
        coded("age", -1, coded("y", -1)),
        [1, 0, 0],
        coded("age", np.nan, coded("y", -1)),
        {},
        {"mark_gaps": True, "keep_values": [-1]},
    ),
    "a real level": Case("mean", SURVEY.replace("EU", "NA"), [0], SURVEY),
    "codes in two cases": Case("mean", SURVEY.replace("AF", "As"), [0], SURVEY),
    "a code typed in two cases": Case(
        "mean", coded("g", "eu", rows=SURVEY.index == 0), [1], SURVEY
    ),
    "a third answer": Case("mean", YES_NO.fillna(7), [0], YES_NO),
    "a labelled scale beside labelled categories": Case(
        "mean",
        SCALE.assign(y=SCALE["y"].fillna(9), g=np.resize([1, 2, 3], 60)),
        [0, 0],
        SCALE,
        labels={
            "y": {k: f"step {k}" for k in range(9)} | {9: "Refused"},
            "g": dict(enumerate("-abc")),
        },
    ),
    "a labelled real value": Case(
        "mean", coded("y", 20), [1], coded("y", 20), labels={"y": {20: "20 or less"}}
    ),
    "labels under the header": Case(
        "mean", pd.concat([pd.DataFrame("label", [0], SURVEY.columns), SURVEY]), [0], SURVEY
    ),
    "numbers that start again": Case(
        "effect",
        RESTARTED,
        [0],
        RESTARTED.assign(id=RESTARTED["site"] + RESTARTED["id"].astype(str)),
    ),
    "two measurements and then carried values": Case(
        "effect",
        pd.concat(
            [TRIAL.assign(what="a"), TRIAL.assign(what="b"), TRIAL.assign(what="b", how="LOCF")]
        ),
        [0, 0],
        TRIAL,
    ),
    "a mark on another measurement": Case("effect", TRIAL.assign(height="imputed"), [1], TRIAL),
    "an unscheduled visit": Case("effect", RARE, [0], TRIAL),
    "a scheduled visit that is too rare": Case("effect", RARE, [1, 2, 0], TRIAL),
    "a baseline by another name": Case(
        "effect", pd.concat([START.assign(visit="pre"), TRIAL]), [0], TRIAL, {"baseline": None}
    ),
    "a screening visit": Case(
        "dropout",
        pd.concat([START.assign(visit="Screening", score=START["id"]), TRIAL]),
        [0],
        TRIAL,
    ),
    "a visit after the dose on day 0": Case(
        "effect", TRIAL.replace("Week 2", "Week 0"), [1], TRIAL
    ),
    "an unnamed change": Case("dropout", CHANGES, [0], TRIAL),
    "a visit that repeats another": Case(
        "effect",
        pd.concat([TRIAL, TRIAL.query("visit == 'Week 4'").assign(visit="Week 5")]),
        [0],
        TRIAL,
    ),
}


def saved(frame, folder, labels=None):
    file = folder / ("data.dta" if labels else "data.csv")
    if labels:
        frame.to_stata(file, value_labels=labels, write_index=False)
    else:
        frame.to_csv(file, index=False)
    return file


def called(command, file, options):
    table = read_table(file, **{name: value for name, value in options.items() if name in READING})
    own = {name: value for name, value in options.items() if name not in READING}
    return FUNCTIONS[command](table, **own).to_frame()


def last(rows):
    return rows["estimate" if "estimate" in rows else "effect"].iloc[-1]


def spelling_of(command):
    return (
        build_parser()
        .parse_args([command, "-", *["--formula", "y"] * (command == "mean")])
        .spelling
    )


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_advice_leads_to_the_clean_tables_number(case, tmp_path):
    command, spell = case.command, spelling_of(case.command)
    right = last(
        called(command, saved(case.clean, tmp_path), DEFAULTS[command] | case.clean_options)
    )
    file, options = saved(case.spoilt, tmp_path, case.labels), DEFAULTS[command] | case.options
    flags = [spell(Option(*option)) for option in options.items() if option[1] is not None]
    for choice in case.choices:
        with pytest.raises(InputError) as refusal:
            called(command, file, options)
        advice = refusal.value.options[choice]
        assert "--" not in str(refusal.value)
        assert spelled(refusal.value.message, spell) in run(command, file, " ".join(flags))[1]
        options, flags = options | {advice.name: advice.value}, [*flags, spell(advice)]
    assert last(called(command, file, options)) == pytest.approx(right, rel=1e-6)
    assert last(run(command, file, " ".join(flags))[0]) == pytest.approx(right, rel=1e-6)


@pytest.mark.parametrize(
    ("spoilt", "kind", "clean"),
    [
        (SURVEY.assign(age=SURVEY["age"].map("{:03}".format)), "I", SURVEY),
        (SURVEY.assign(age=np.resize(["01", "02", "10"], 60)), "C", SURVEY.assign(age=SURVEY["g"])),
        (SURVEY.assign(age=np.resize(["1", "2", "3+"], 60)), "C", SURVEY.assign(age=SURVEY["g"])),
    ],
)
def test_advice_on_a_formula(spoilt, kind, clean, tmp_path):
    def fitted(frame, term):
        return run("mean", saved(frame, tmp_path), f"--formula 'y ~ {term}' --method ml")

    advised = re.search(rf"{kind}\(age\)", fitted(spoilt, "age")[1])[0]
    assert last(fitted(spoilt, advised)[0]) == pytest.approx(last(fitted(clean, "age")[0]))


def test_the_library_names_no_flag_and_every_option_that_it_advises_exists():
    advised = set()
    for layer in ("files", "analysis"):
        for path in (ROOT / "src" / "nonignorable" / layer).rglob("*.py"):
            assert not re.search(r"--[a-z]", path.read_text()), path
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Option":
                    commands = [name for name in FUNCTIONS if name in path.parts]
                    commands += ["dropout", "effect"] * ("trial" in path.parts)
                    name = getattr(node.args[0], "value", None)
                    advised |= {(c, name) for c in commands or FUNCTIONS if isinstance(name, str)}
    assert len(advised) > 30
    for command, name in advised:
        assert name in READING | set(inspect.signature(FUNCTIONS[command]).parameters)
        assert spelling_of(command)(Option(name)).startswith("--"), (command, name)
