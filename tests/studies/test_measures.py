import numpy as np
import pandas as pd
import pytest

from nonignorable import InputError, paired_differences
from nonignorable.studies.measures import replications_needed
from nonignorable.studies.ppma.performance import measures_of


def fits(estimate, se, method="S-PPMA", lam=1.0, status="ok"):
    estimate, se = np.asarray(estimate, float), np.asarray(se, float)
    cell = {
        "scenario": "1",
        "mechanism": "A",
        "n": 100,
        "seed": 1,
        "generator": "a",
        "lambda_a": lam,
    }
    return pd.DataFrame(
        {"estimate": estimate, "se": se, "lower": estimate - 2 * se, "upper": estimate + 2 * se}
    ).assign(**cell, method=method, truth=0.0, status=status, replicate=range(len(se)))


def test_measures_of_five_replicates():
    found = measures_of(fits([1, 2, 3, 4, 10], [1, 1, 2, 3, 1]))
    # Deviations −3, −2, −1, 0, 6: their squares have mean 10 and variance 223.5.
    assert found["empirical_se"][:2] == pytest.approx([12.5**0.5, 1.25 * 44.7**0.5 / 50**0.5])
    # Squared errors 1, 1, 4, 9, 1: mean 3.2 and variance 12.2.
    assert found["model_se"][:2] == pytest.approx([3.2**0.5, (2.44 / 12.8) ** 0.5])
    influence = [-0.5875, -0.0875, 1.15, 2.8125, -3.2875]
    mcse = 50 * 0.256**0.5 * (sum(x * x for x in influence) / 20) ** 0.5
    assert found["model_se_error"][:2] == pytest.approx([100 * (0.256**0.5 - 1), mcse])
    assert found["bias_eliminated_coverage"][:2] == pytest.approx([0.6, 0.048**0.5])
    assert found["coverage"].value == 0.8


def test_paired_differences_of_five_replicates():
    reference = fits([1, 2, 3, 4, 10], [1, 1, 2, 3, 1])
    other_lambda = fits([0] * 5, [1] * 5, lam=0.0)
    mine = fits([0, 3, 3, 5, 0], [1] * 5, "mine", np.nan, [*["ok"] * 4, "failed: no"])
    found = paired_differences(pd.concat([reference, other_lambda, mine]))
    found = found.set_index(["lambda_a", "measure"])[["value", "mcse", "used", "failed"]]
    # Differences of squares −1, 5, 0, 9; and of coverage 0, −1, −1, −1.
    assert found.loc[1.0, "mse"].tolist() == pytest.approx([3.25, (64.75 / 12) ** 0.5, 4, 1])
    assert found.loc[1.0, "coverage"].tolist() == pytest.approx([-0.75, 0.25, 4, 1])
    assert found.loc[0.0, "mse"]["value"] == 10.75
    # The estimates are 0, 3, 3, 5 against 1, 2, 3, 4, and the widths 4 against 4, 4, 8, 12.
    assert found.loc[1.0, "value"][["bias", "ciw", "relative_precision"]].tolist() == pytest.approx(
        [0.25, -3, 100 * (5 / 12.75 - 1)]
    )
    assert set(paired_differences(pd.concat([mine, mine.assign(method="b")]))["reference"]) == {
        "mine"
    }
    with pytest.raises(InputError, match="not among the methods: mine"):
        paired_differences(mine, "other")
    with pytest.raises(InputError, match="different versions of one design"):
        paired_differences(pd.concat([reference, mine.assign(generator="edited")]))


@pytest.mark.parametrize("shape", [200, 4], ids=["nearly normal", "skewed"])
def test_monte_carlo_errors_match_the_spread_over_repeated_studies(shape, rng):
    studies = []
    for _ in range(250):
        estimate = (rng.gamma(shape, size=1000) - shape) / shape**0.5 + 0.3
        se = np.sqrt(rng.chisquare(8, 1000) / 8) * (0.8 + 0.1 * np.abs(estimate))
        ours = fits(estimate, se)
        studies.append({name: found[:2] for name, found in measures_of(ours).items()})
        both = pd.concat([ours, fits(0.8 * estimate + rng.normal(0, 0.3, 1000), se, "mine")])
        for row in paired_differences(both).itertuples():
            studies[-1][f"paired {row.measure}"] = row.value, row.mcse
    for name in studies[0]:
        value, mcse = np.transpose([study[name] for study in studies])
        # An SD from 250 values has a relative error of 4.5%.
        assert mcse.mean() / value.std() == pytest.approx(1, abs=0.15), name


def test_half_the_error_needs_four_times_the_replications():
    needed = replications_needed(pd.Series([2.0, 0.0]), pd.Series([1000, 1000]), 1)
    assert needed.fillna(-1).tolist() == [4000, -1]
