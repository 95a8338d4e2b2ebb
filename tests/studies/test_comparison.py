import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nonignorable.comparison.compare import compare
from nonignorable.comparison.discrepancies import Discrepancy
from nonignorable.comparison.verdicts import check_failures
from nonignorable.pipeline.config import load_scenarios, load_yaml
from nonignorable.studies.measures import mean_of, root_mean_square
from nonignorable.studies.ppl.study import PPL
from nonignorable.studies.ppma import performance
from nonignorable.studies.ppma.scenarios import catalogue
from nonignorable.studies.ppma.study import PPMA
from nonignorable.studies.registry import STUDIES
from tests.support import RESOURCES, measures_of, ppma_shard, published

KNOWN = [Discrepancy(**entry) for entry in load_yaml(RESOURCES / "discrepancies.yaml")]


def judged(key, reproduced, mcse=1.0, dominated=False, replications=1000, failed=0, sd=None):
    """The comparison's row for one made-up number, in printed units."""
    study, parts = PPL if key.startswith("S.") else PPMA, key.split(",")
    row = dict(zip(study.keys, parts, strict=True))
    row |= {"value": reproduced, "mcse": mcse, "dominated": dominated, "sd": sd, "seed": 0}
    frame = pd.DataFrame([row | {"used": replications, "failed": failed}])
    numbers = compare(
        replace(study, as_printed=lambda given: given), frame, published(study), KNOWN
    )
    return numbers.set_index(study.keys).loc[tuple(parts)]


def test_measures_and_their_errors_match_normal_theory(rng):
    count, bias, sd = 200_000, 0.5, 2.0
    estimate = rng.normal(bias, sd, count)
    rows = pd.DataFrame({"estimate": estimate, "lower": estimate - 3, "upper": estimate + 3})
    measures = performance.measures_of(rows.assign(truth=0.0))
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
    errors = np.append(rng.normal(0.003, 0.147, 1000 - len(explosions)), explosions) * 1000
    rmse = judged("3a,3,A,400,0,PPMA-ML,rmse", *root_mean_square(errors))
    bias = judged("3a,3,A,400,0,PPMA-ML,bias", *mean_of(errors))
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


@pytest.mark.parametrize("entry", KNOWN, ids=lambda entry: entry.id)
def test_a_discrepancy_names_some_numbers_and_never_a_whole_method(entry):
    printed = published(study := STUDIES[entry.study])
    assert 0 < entry.names(printed).groupby(printed[study.cell[-1]]).mean().max() < 0.35


@pytest.mark.parametrize("printed", [False, True])
def test_the_printed_generators_are_flagged_and_the_calibrated_ones_are_not(printed):
    flagged = ["2a", "2b", "2c", "4e", "6b", "6c"]
    entries = catalogue(load_scenarios(), {}, printed)
    measures = pd.concat(
        measures_of(PPMA, table, [ppma_shard(entries[table.upper()], 400, "0", range(60))])
        for table in [*flagged, "3a"]
    )
    numbers = compare(PPMA, measures, published(PPMA), KNOWN)
    far_off = numbers.query("verdict == 'differs' and abs(z) > 6")
    assert sorted(set(far_off["table"])) == (flagged if printed else [])
    assert bool(check_failures(numbers)) == printed
    assert len(numbers) == 2104
