import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nonignorable.studies.comparison.compare import (
    KEYS,
    PUBLISHED,
    compare,
    compare_ppl,
    compare_ppma,
    read_numbers,
)
from nonignorable.studies.comparison.discrepancies import known_discrepancies
from nonignorable.studies.comparison.verdicts import check_failures
from nonignorable.studies.measures import mean_of, root_mean_square
from nonignorable.studies.ppma.performance import measures_of
from tests.support import make_shards, plan_for


def judged(key, reproduced, mcse=1.0, dominated=False, replications=1000, failed=0, sd=None):
    """The comparison's row for one made-up number."""
    study, parts = "ppl" if key.startswith("S.") else "ppma", key.split(",")
    row = dict(zip(KEYS[study], parts, strict=True))
    row |= {"reproduced": reproduced, "mcse": mcse, "dominated": dominated, "sd": sd}
    frame = pd.DataFrame([row | {"replications": replications, "failed": failed}])
    numbers = compare_ppl(frame, True) if study == "ppl" else compare_ppma(frame)
    return numbers.set_index(KEYS[study]).loc[tuple(parts)]


def test_measures_and_their_errors_match_normal_theory(rng):
    count, bias, sd = 200_000, 0.5, 2.0
    estimate = rng.normal(bias, sd, count)
    rows = pd.DataFrame({"estimate": estimate, "lower": estimate - 3, "upper": estimate + 3})
    measures, used, failed = measures_of(rows.assign(truth=0.0, status="ok"))
    rmse, covered = math.hypot(bias, sd), np.diff(stats.norm.cdf([-3, 3], bias, sd))[0]
    expected = {
        "bias": (bias, sd),
        "rmse": (rmse, math.sqrt(2 * sd**4 + 4 * bias**2 * sd**2) / (2 * rmse)),
        "coverage": (covered, math.sqrt(covered * (1 - covered))),
        "noncoverage": (1 - covered, math.sqrt(covered * (1 - covered))),
    }
    for name, (value, spread) in expected.items():
        assert measures[name].mcse == pytest.approx(spread / math.sqrt(count), rel=0.01)
        assert measures[name].value == pytest.approx(value, abs=4 * measures[name].mcse)
    assert (measures["ciw"].value, used, failed) == (pytest.approx(6), count, 0)


def test_z_counts_both_errors_and_the_rounding():
    assert judged("1a,1,A,100,,CC,bias", -240, 4, replications=250)["z"] == pytest.approx(
        10 / math.sqrt(20 + 1 / 12)
    )
    pooled = 0.995
    variance = 1e6 * pooled * (1 - pooled) * 2 / 1000 + 1 / 12
    assert judged("1b,1,B,400,,CC,noncoverage", 990)["z"] == pytest.approx(
        -10 / math.sqrt(variance)
    )
    variance = 0.3**2 + 4.7**2 / 200 + 0.01 / 12
    assert judged("S.4,SM0,50,SM0,T1,gof", 42.2, 0.3, sd=9)["z"] == pytest.approx(
        1 / math.sqrt(variance)
    )


@pytest.mark.parametrize(
    ("key", "values", "verdict"),
    [
        ("3a,3,A,400,1,S-PPMA,ciw", {"reproduced": 603}, "agrees"),
        ("3a,3,A,400,1,S-PPMA,ciw", {"reproduced": 700}, "explained"),
        ("3a,3,A,400,1,S-PPMA,ciw", {"reproduced": 725}, "differs"),
        ("3a,3,A,400,1,S-PPMA,ciw", {"reproduced": 560}, "differs"),
        ("3a,3,A,400,0,S-PPMA,ciw", {"reproduced": 620}, "differs"),
        (
            "3a,3,A,400,1,S-PPMA,ciw",
            {"reproduced": 900, "mcse": 300, "dominated": True},
            "unstable",
        ),
        (
            "3a,3,A,400,1,S-PPMA,ciw",
            {"reproduced": 599, "replications": 980, "failed": 20},
            "unstable",
        ),
        ("6a,6,A,400,1,S-PPMA,noncoverage", {"reproduced": 190}, "explained"),
        ("6a,6,A,400,1,S-PPMA,noncoverage", {"reproduced": 90}, "differs"),
        ("3a,3,A,250,1,S-PPMA,ciw", {"reproduced": 599}, "unpublished"),
        ("S.3,MM2,2000,MM1,,p_d", {"reproduced": 30.1, "mcse": 0.08, "sd": 1.1}, "explained"),
        ("S.3,MM2,2000,MM1,,p_d", {"reproduced": 32.0, "mcse": 0.08, "sd": 1.1}, "differs"),
        ("S.2,growth-hormone,,SM,,dic", {"reproduced": 29.1, "sd": 1}, "illustrative"),
    ],
)
def test_verdicts(key, values, verdict):
    assert judged(key, **values)["verdict"] == verdict


@pytest.mark.parametrize("explosions", [[400], [300, -900, 2000], [500, 500, 500]])
def test_a_few_exploded_replicates_are_not_agreement(explosions, rng):
    errors = np.append(rng.normal(0.003, 0.147, 1000 - len(explosions)), explosions)
    rmse = judged("3a,3,A,400,0,PPMA-ML,rmse", *root_mean_square(errors).times(1000))
    bias = judged("3a,3,A,400,0,PPMA-ML,bias", *mean_of(errors).times(1000))
    assert abs(bias["z"]) < 3
    assert {rmse["verdict"], bias["verdict"]} == {"unstable"}


@pytest.mark.parametrize(
    ("counts", "z", "fails"),
    [
        ({"not-run": 50}, 0, True),
        ({"agrees": 20, "differs": 5}, 4, False),
        ({"agrees": 20, "differs": 3, "unstable": 3}, 4, True),
        ({"agrees": 985, "differs": 15}, 4, False),
        ({"agrees": 984, "differs": 16, "not-run": 500}, 4, True),
        ({"agrees": 999, "differs": 1}, -6.1, True),
        ({"agrees": 10, "explained": 90}, 30, False),
    ],
)
def test_the_check_rule(counts, z, fails):
    numbers = pd.DataFrame({"verdict": np.repeat(list(counts), list(counts.values())), "z": z})
    assert bool(check_failures(numbers)) == fails


@pytest.mark.parametrize("entry", known_discrepancies(), ids=lambda entry: entry.id)
def test_a_discrepancy_names_some_numbers_and_never_a_whole_method(entry):
    published = read_numbers(PUBLISHED / f"{entry.study}.csv", entry.study)
    shares = (
        entry.names(published)
        .groupby(published["method" if entry.study == "ppma" else "model"])
        .mean()
    )
    assert 0 < shares.max() < 0.35


@pytest.mark.parametrize("generators", ["tables", "printed"])
def test_the_printed_generators_are_flagged_and_the_calibrated_ones_are_not(generators, tmp_path):
    flagged = ["2a", "2b", "2c", "4e", "6b", "6c"]
    grid = {"designs": [*flagged, "3a"], "sample_sizes": [400], "lambdas": [0]}
    config = {"replications": 60, "generators": generators, "ppma": grid, "ppl": {"truths": []}}
    numbers = compare(make_shards(plan_for(**config, results_dir=str(tmp_path))), "ppma")
    far_off = numbers.query("verdict == 'differs' and abs(z) > 6")
    assert sorted(set(far_off["table"])) == flagged * (generators == "printed")
    assert bool(check_failures(numbers)) == (generators == "printed")
    assert len(numbers) == 2104
