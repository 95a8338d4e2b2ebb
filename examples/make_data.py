"""Simulate the example files: python examples/make_data.py"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit


def survey(rng, n=600):
    """People with higher incomes answer less often, so λ = ∞ is right. The true mean is 48."""
    age, schooling = rng.integers(20, 71, n), rng.integers(8, 21, n)
    region = rng.choice(["north", "centre", "south"], n)
    income = 48 + 0.3 * (age - 45) + 2 * (schooling - 14) + rng.normal(0, 8, n)
    income += pd.Series(region).map({"north": 3, "centre": 0, "south": -3}).to_numpy()
    income[rng.random(n) < expit(-0.9 + 0.07 * (income - 48))] = np.nan
    columns = {"income": income.round(1), "age": age, "schooling": schooling, "region": region}
    return pd.DataFrame(columns)


def adults(rng, strata=12, size=45):
    """A stratified cluster sample with too many low incomes. The true mean income is 50.

    People with higher incomes give theirs less often, so λ = ∞ is right.
    """
    stratum, psu, _ = np.indices((strata, 3, 3 * size)).reshape(3, -1)
    n = len(stratum)
    age, schooling, female = (
        rng.integers(20, 71, n),
        rng.integers(8, 21, n),
        rng.integers(2, size=n),
    )
    area = np.linspace(-3, 3, strata)[stratum] + rng.normal(0, 2, (strata, 3))[stratum, psu]
    income = 52 + 0.3 * (age - 45) + 2 * (schooling - 14) - 4 * female + area + rng.normal(0, 8, n)
    insured = np.where(rng.normal(income, 10) > 42, "yes", "no")
    chance = 0.1 + 0.5 * expit((50 - income) / 10)
    frame = pd.DataFrame({"stratum": stratum + 1, "psu": psu + 1, "weight": (100 / chance).round()})
    frame = frame.assign(
        sex=np.where(female, "female", "male"),
        age=age,
        schooling=pd.Series(schooling, dtype="Int64").mask(rng.random(n) < 0.02),
        income=pd.Series(income.round(1)).mask(rng.random(n) < expit(-1 + 0.05 * (income - 50))),
        insured=pd.Series(insured).mask(rng.random(n) < np.where(insured == "no", 0.3, 0.15)),
    )
    return frame.astype({"weight": int})[rng.random(n) < chance]


def trial(rng, n=90):
    """Patients in more pain leave more often, at random given what was seen."""
    arms = []
    for arm, change in {"placebo": -1.5, "drug": -3.8}.items():
        y = [rng.normal(50, 9, n)]
        for _ in range(3):
            y.append(rng.normal(50 + change + 0.75 * (y[-1] - 50), 6))
        y = np.column_stack(y).round(1)
        stays = rng.random((n, 3)) > expit(-1.9 + 0.07 * (y[:, :-1] - 50))
        y[:, 1:][stays.cumprod(axis=1) == 0] = np.nan
        arms.append(pd.DataFrame(y, columns=["week0", "week4", "week8", "week12"]).assign(arm=arm))
    frame = pd.concat(arms, ignore_index=True)
    return frame.assign(patient=frame.index + 1).iloc[:, [5, 4, 0, 1, 2, 3]]


def depression(rng, n=110):
    """Long data with missed visits and dropout at random. The true effect at week 8 is −3."""
    weeks, arm = np.array([1, 2, 4, 8]), np.repeat(["placebo", "drug"], n)
    sex, site = rng.choice(["F", "M"], 2 * n), rng.integers(1, 5, 2 * n)
    baseline = rng.normal(24, 4, 2 * n).round()
    noise = rng.normal(0, 3, (2 * n, 1)) + rng.normal(0, 2.6, (2 * n, 4)).cumsum(axis=1)
    mean = 24 + 0.6 * (baseline - 24) + 0.5 * site - 1.0 * (sex == "M")
    score = (mean[:, None] - np.outer(3 + 1.06 * (arm == "drug"), np.sqrt(weeks)) + noise).round()
    before = np.column_stack([baseline, score[:, :-1]])
    stays = (rng.random(score.shape) > expit(-2.6 + 0.1 * (before - 21))).cumprod(axis=1) == 1
    seen = stays & ((rng.random(score.shape) > 0.02) | (weeks == 8))
    who, when = np.indices(score.shape).reshape(2, -1)
    columns = {"arm": arm, "sex": sex, "site": site, "baseline": baseline.astype(int)}
    frame = pd.DataFrame({"patient": who + 1} | {k: v[who] for k, v in columns.items()})
    scores = pd.array(np.where(seen, score, np.nan).ravel(), "Int64")
    return frame.assign(week=weeks[when], score=scores)


if __name__ == "__main__":
    for simulate in (survey, adults, trial, depression):
        path = Path(__file__).with_name(f"{simulate.__name__}.csv")
        simulate(np.random.default_rng(1)).to_csv(path, index=False)
