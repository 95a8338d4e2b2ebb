import itertools
import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nonignorable.comparison.check import check, check_failures, mean_square_z
from nonignorable.comparison.compare import Comparison, compare, selected
from nonignorable.comparison.summary import sentence_on_chance
from nonignorable.pipeline.config import load_scenarios
from nonignorable.pipeline.outputs import choices_in_force
from nonignorable.studies.measures import mean_of, root_mean_square
from nonignorable.studies.ppl.study import PPL
from nonignorable.studies.ppma import performance, simulate
from nonignorable.studies.ppma.evidence import formula_of
from nonignorable.studies.ppma.scenarios import catalogue
from nonignorable.studies.ppma.study import PPMA
from tests.support import (
    ARTEFACTS,
    DEFAULTS,
    DESIGNS,
    NOTES,
    RESOURCES,
    measures_of,
    ppma_shard,
    published,
)


def judged(key, reproduced, mcse=1.0, dominated=False, emulated=None, **changes):
    """The comparison's row for one made-up number, in printed units."""
    study, parts = PPL if key.startswith("S.") else PPMA, key.split(",")
    row = dict(zip(study.keys, parts, strict=True))
    row |= {"value": reproduced, "mcse": mcse, "dominated": False, "used": 1000, "failed": 0}
    row |= {"seed": 0, "artefact": ""}
    rows = [row | {"dominated": dominated} | changes]
    if emulated:
        rows.append(row | {"artefact": "The cause."} | emulated)
    study = replace(study, as_printed=lambda given: given)
    numbers = compare(study, pd.DataFrame(rows), published(study), NOTES).numbers
    return numbers.set_index(study.keys).loc[tuple(parts)]


def compare_cells(cells, entries=DESIGNS, replications=60, **options):
    """Each cell is a design, n and λ."""
    measures = pd.concat(
        measures_of(
            PPMA,
            design.lower(),
            [
                ppma_shard(entries[design], n, lam, range(replications), **options)
                for _, n, lam in own
            ],
        )
        for design, own in itertools.groupby(cells, lambda cell: cell[0])
    )
    return compare(PPMA, measures, published(PPMA), NOTES)


def test_measures_and_their_errors_match_normal_theory(rng):
    count, bias, sd = 200_000, 0.5, 2.0
    estimate = rng.normal(bias, sd, count)
    rows = pd.DataFrame({"estimate": estimate, "lower": estimate - 3, "upper": estimate + 3})
    measures = performance.measures_of(rows.assign(truth=0.0, se=sd))
    rmse, covered = math.hypot(bias, sd), np.diff(stats.norm.cdf([-3, 3], bias, sd))[0]
    expected = {
        "bias": (bias, sd),
        "rmse": (rmse, math.sqrt(2 * sd**4 + 4 * bias**2 * sd**2) / (2 * rmse)),
        "coverage": (covered, math.sqrt(covered * (1 - covered))),
    }
    for name, (value, spread) in expected.items():
        assert measures[name].mcse == pytest.approx(spread / math.sqrt(count), rel=0.01)
        assert measures[name].value == pytest.approx(value, abs=4 * measures[name].mcse)
    assert measures["ciw"].value == pytest.approx(6)


def test_z_counts_both_errors_and_the_rounding():
    assert judged("1a,1,A,100,,CC,bias", -240, 4, used=250)["z"] == pytest.approx(
        10 / math.sqrt(20 + 1 / 12)
    )
    pooled = 0.995
    variance = 1e6 * pooled * (1 - pooled) * 2 / 1000 + 1 / 12
    assert judged("1b,1,B,400,,CC,noncoverage", 990)["z"] == pytest.approx(
        -10 / math.sqrt(variance)
    )
    variance = 0.3**2 + 4.7**2 / 200 + 0.01 / 12
    assert judged("S.4,SM0,50,SM0,T1,gof", 42.2, 0.3)["z"] == pytest.approx(1 / math.sqrt(variance))


P_D, OPEN = "S.3,MM2,2000,MM1,,p_d", "S.3,MM1,50,MM2,,p_d"


@pytest.mark.parametrize(
    ("key", "values", "verdict"),
    [
        ("3a,3,A,400,1,S-PPMA,ciw", {"reproduced": 603}, "agrees"),
        ("3a,3,A,400,1,S-PPMA,ciw", {"reproduced": 604}, "differs"),
        ("3a,3,A,400,1,S-PPMA,ciw", {"reproduced": 599, "dominated": True}, "unstable"),
        ("3a,3,A,400,1,S-PPMA,ciw", {"reproduced": 599, "used": 980, "failed": 20}, "unstable"),
        ("3a,3,A,250,1,S-PPMA,ciw", {"reproduced": 599}, "unpublished"),
        ("1a,1,A,100,inf,PPMA-ML,ciw", {"reproduced": 1e12}, "unstable"),
        ("1a,1,A,100,inf,PPMA-ML,ciw", {"reproduced": 3e4, "mcse": 1e4}, "unstable"),
        (P_D, {"reproduced": 30.1, "mcse": 0.08}, "differs"),
        (P_D, {"reproduced": 30.1, "mcse": 0.08, "emulated": {"value": 34.3}}, "explained"),
        (P_D, {"reproduced": 30.1, "mcse": 0.08, "emulated": {"value": 33.0}}, "differs"),
        (P_D, {"reproduced": 34.3, "mcse": 0.08, "emulated": {"value": 34.3}}, "agrees"),
        (P_D, {"reproduced": 9, "emulated": {"value": 34.3, "dominated": True}}, "differs"),
        (P_D, {"reproduced": 9, "failed": 20, "emulated": {"value": 34.3}}, "unstable"),
        (OPEN, {"reproduced": 30, "mcse": 0.08, "emulated": {"value": 35.5}}, "differs"),
        ("S.2,growth-hormone,,SM,,dic", {"reproduced": 99.1}, "not-judged"),
    ],
)
def test_verdicts(key, values, verdict):
    assert judged(key, **values)["verdict"] == verdict


@pytest.mark.parametrize("explosions", [[400], [300, -900, 2000], [500, 500, 500]])
def test_a_few_exploded_replicates_are_not_agreement(explosions, rng):
    errors = np.append(rng.normal(0.003, 0.147, 1000 - len(explosions)), explosions) * 1000
    rmse = judged("3a,3,A,400,0,PPMA-ML,rmse", *root_mean_square(errors)[:3])
    bias = judged("3a,3,A,400,0,PPMA-ML,bias", *mean_of(errors)[:3])
    assert abs(bias["z"]) < 3
    assert {rmse["verdict"], bias["verdict"]} == {"unstable"}


def made_up(counts, z=4, listed="", study=PPMA, replications=1000, failed=0):
    numbers = pd.DataFrame({"verdict": np.repeat(list(counts), list(counts.values()))})
    numbers["z"] = np.where(numbers["verdict"] == "agrees", 0, z)
    numbers[study.cell[-1]] = study.methods[0]
    numbers = numbers.assign(listed=listed, failed=failed, replications=replications)
    return Comparison(study, numbers.assign(as_printed=np.nan, calibrated=False), numbers[:0])


@pytest.mark.parametrize(
    ("comparisons", "passes"),
    [
        ([made_up({"not-run": 50}), made_up({"not-judged": 9}, study=PPL)], False),
        ([made_up({"not-run": 50}), made_up({"agrees": 9}, study=PPL)], True),
        ([made_up({"agrees": 20, "differs": 10})], True),
        ([made_up({"agrees": 20, "differs": 6, "unstable": 5})], False),
        ([made_up({"agrees": 985, "differs": 15})], True),
        ([made_up({"agrees": 984, "differs": 16, "not-run": 500})], False),
        ([made_up({"agrees": 2104}), made_up({"agrees": 394, "differs": 11}, study=PPL)], False),
        ([made_up({"agrees": 999, "differs": 1}, z=-6.1)], False),
        ([made_up({"agrees": 999, "unstable": 1}, z=6.1)], False),
        ([made_up({"unstable": 11}, z=30, listed="heavy-tailed")], True),
        ([made_up({"agrees": 10, "explained": 90}, z=30)], True),
    ],
)
def test_the_check_rule(comparisons, passes):
    assert (check(comparisons).standing == "passes") == passes


@pytest.mark.parametrize(
    ("comparison", "standing"),
    [
        (made_up({"unpublished": 50}, failed=100), "nothing-published"),
        (made_up({"agrees": 67, "unstable": 13}, z=8, replications=20), "too-small"),
        (made_up({"agrees": 67, "unstable": 13}, replications=499), "too-small"),
        (made_up({"agrees": 67, "unstable": 13}, replications=500), "fails"),
        (made_up({"agrees": 79, "differs": 1}, z=30, replications=5), "too-small"),
        (made_up({"agrees": 79, "differs": 1}, z=30, replications=40), "fails"),
        (made_up({"agrees": 79, "differs": 1}, z=15, replications=99), "too-small"),
        (made_up({"agrees": 79, "differs": 1}, z=15, replications=100), "fails"),
        (made_up({"agrees": 80}, replications=18, failed=2), "fails"),
    ],
)
def test_a_small_or_unpublished_run_fails_only_on_a_gross_fault(comparison, standing):
    outcome = check([comparison])
    assert outcome.standing == standing
    assert ("fails" in outcome.reason) == (standing == "fails")


def test_a_trial_of_the_right_implementation_is_too_small_to_judge():
    cells = [
        (design, n, lam) for design in ("1A", "2B") for n in (100, 400) for lam in ("1", "inf")
    ]
    comparison = compare_cells(cells, replications=20)
    assert check_failures(comparison) and check([comparison]).standing == "too-small"


def test_the_mean_of_z_squared_takes_an_explained_numbers_emulation():
    numbers = made_up({"agrees": 2, "explained": 1, "differs": 1, "unstable": 1}).numbers
    numbers = numbers.assign(as_printed_z=2.0, listed=["", "", "", "", "heavy-tailed"])
    assert mean_square_z(numbers) == (0 + 0 + 4 + 16) / 4
    assert re.search("is 9.60; after leaving out the 1 .* it is 5.00", sentence_on_chance(numbers))


def test_eleven_numbers_are_excepted_and_every_calibration_names_some():
    printed = pd.concat([published(PPMA), published(PPL)]).assign(verdict="explained")
    printed["artefact"] = ARTEFACTS[0]["name"]
    named = [selected(printed, entry.get("numbers") or entry["sds"]) for entry in NOTES.exceptions]
    assert [rows.sum() for rows in named] == [6, 4, 1, 2, 2]
    for choice in NOTES.choices:
        if choice.get("standing", "").startswith("Calibrated") or "calibrated_on" in choice:
            assert selected(printed, choice["calibrated_on"]).any(), choice


def test_the_calibrated_choices_state_the_values_that_are_run():
    text = {choice.get("name"): choice["choice"] for choice in NOTES.choices}
    misprinted = {name: entry.design for name, entry in DESIGNS.items() if entry.misprinted}
    assert len(misprinted) == 6
    for name, design in misprinted.items():
        assert f"{name} is {formula_of(design).removeprefix('probit: ')}" in text["generators"]
    for artefact in ARTEFACTS[:3]:
        shares = [f"{mode['share']:.2f}" for mode in artefact["modes"]]
        a, b, c, d = [*shares, "0", "0"][:4]
        (n,) = artefact["cells"]["n"]
        assert f"{a}, {b}, {c} and {d} at n = {n}" in text["shares-of-modes"]
    assert "spline-prior" in text
    others = DEFAULTS | {"generators": "printed", "ppma": DEFAULTS["ppma"] | {"spline_prior": 1e-5}}
    kept = {choice.get("name") for choice in choices_in_force(RESOURCES / "choices.yaml", others)}
    assert set(text) - kept == {"generators", "spline-prior"}


@pytest.mark.parametrize("printed", [False, True])
def test_the_printed_generators_are_flagged_and_the_calibrated_ones_are_not(printed):
    flagged = ["2a", "2b", "2c", "4e", "6b", "6c"]
    cells = [(table.upper(), 400, "0") for table in [*flagged, "3b"]]
    comparison = compare_cells(cells, catalogue(load_scenarios(), {}, printed))
    far_off = comparison.numbers.query("verdict == 'differs' and abs(z) > 6")
    assert sorted(set(far_off["table"])) == (flagged if printed else [])
    assert bool(check_failures(comparison)) == printed
    assert check([comparison]).standing == ("fails" if printed else "passes")
    assert len(comparison.numbers) == 2104
    assert set(comparison.numbers.query("method == 'CC' and calibrated")["table"]) == set(flagged)


CELLS = [(design, 400, "1") for design in ("2C", "4C", "6C")]


def test_the_check_passes_on_the_papers_knots_and_fails_on_others():
    assert check_failures(compare_cells(CELLS, replications=400)) == []
    assert check_failures(compare_cells(CELLS, replications=400, options={"knots": 10}))


def test_the_check_fails_when_a_method_always_fails(monkeypatch):
    monkeypatch.setitem(simulate.BY_NAME, "S-PPMA", lambda *_: np.nan)
    failures = check_failures(compare_cells([("3A", 100, "1")], replications=20))
    assert failures == ["over 1% of a cell's fits of S-PPMA failed"]


def test_the_check_fails_on_a_bug_that_only_adds_noise(rng, monkeypatch):
    def noisy(*arguments):
        values = simulate.ppma_ml(*arguments)
        return values + np.outer(rng.normal(0, values[:, 1]), [1, 0, 1, 1])

    monkeypatch.setitem(simulate.BY_NAME, "PPMA-ML", noisy)
    comparison = compare_cells([("3A", 100, "0")], replications=1000)
    assert check_failures(comparison)
    assert set(comparison.numbers.query("verdict == 'differs'")["measure"]) == {
        "rmse",
        "noncoverage",
    }
