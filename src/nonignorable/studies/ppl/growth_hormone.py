"""The growth hormone example, on the real records or on a surrogate for them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nonignorable.analysis.dropout.trial import wide_trial
from nonignorable.arrays import Floats
from nonignorable.errors import InputError
from nonignorable.files.tables import read_table
from nonignorable.store.recipe import Columns
from nonignorable.streams import stream
from nonignorable.studies.ppl.models import priors_of
from nonignorable.studies.ppl.simulate import CRITERIA_SCHEMA, criteria

ARMS = ("EG", "EP")
MONTHS = (0, 6, 12)
SCHEMA = {"replicate": int, "correlation": float, "model": str, **CRITERIA_SCHEMA}


def fit_example(data: Path, settings: dict[str, Any], seed: int, replicates: range) -> Columns:
    rows, priors = [], priors_of(settings["priors"])
    for replicate in replicates:
        for correlation in settings["correlations"]:
            arms = [y / 100 for y in records(data, correlation, seed, replicate)]
            for model in ("SM", "MM1", "MM2"):
                rng = stream(seed, "growth-hormone", correlation, replicate, model)
                values = criteria(model, arms, priors, settings["draws"], rng)
                rows.append((replicate, correlation, model, *values))
    return dict(zip(SCHEMA, zip(*rows, strict=True), strict=True))


def records(data: Path, correlation: float | None, seed: int, replicate: int) -> list[Floats]:
    """The two arms: the real ones or, given a correlation, a surrogate for Table S.1."""
    if correlation is None:
        return _read_records(data)
    return surrogate(data, correlation, stream(seed, "growth-hormone", replicate, "data"))


def surrogate(table_s1: Path, correlation: float, rng: np.random.Generator) -> list[Floats]:
    """Records with exactly the counts, means and SDs of each pattern in Table S.1."""
    table = pd.read_csv(table_s1).query("pattern != 'all'")
    return [
        np.vstack([_pattern(rows, correlation, rng) for _, rows in arm.groupby("pattern")])
        for _, arm in table.groupby("arm")
    ]


def _pattern(rows: pd.DataFrame, correlation: float, rng: np.random.Generator) -> Floats:
    count, seen = rows["n"].iloc[0], len(rows)
    free = min(seen, count - 1)
    noise = np.column_stack([np.ones(count), rng.standard_normal((count, free))])
    scores = np.linalg.qr(noise).Q[:, 1:] * np.sqrt(count - 1)
    # Two subjects leave no choice but a correlation of ±1.
    mixing = (
        np.linalg.cholesky(correlation + (1 - correlation) * np.eye(seen)).T
        if free == seen
        else np.ones((1, seen))
    )
    y = np.full((count, len(MONTHS)), np.nan)
    y[:, :seen] = rows["mean"].to_numpy() + scores @ mixing * rows["sd"].to_numpy()
    return y


def _read_records(path: Path) -> list[Floats]:
    visits = [f"month{month}" for month in MONTHS]
    trial = wide_trial(read_table(path, ["arm", *visits]), visits, arm="arm")
    arms = dict(zip((name.upper() for name in trial.arm_names), trial.arms, strict=True))
    if set(arms) != set(ARMS):
        raise InputError(f"{path}: the arms must be EG and EP, not {', '.join(trial.arm_names)}.")
    return [arms[name] for name in ARMS]
