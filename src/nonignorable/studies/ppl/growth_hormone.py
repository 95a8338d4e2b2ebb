"""Fitting the growth hormone trial, from its records or from their moments."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nonignorable.analysis.columns.reader import Columns as UserColumns
from nonignorable.analysis.dropout.trial import by_arm
from nonignorable.analysis.trial.reading import read_trial
from nonignorable.analysis.trial.records import TrialLayout
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.streams import stream
from nonignorable.files.formats import read_table
from nonignorable.store.recipe import Columns
from nonignorable.studies.ppl.generate import CRITERIA_SCHEMA
from nonignorable.studies.ppl.simulate import criteria

ARMS = ("EG", "EP")
MONTHS = (0, 6, 12)
SCHEMA = {"replicate": int, "model": str, **CRITERIA_SCHEMA}
#: The columns of the published records, and their codes for the two arms of the paper.
_PUBLISHED_COLUMNS = {"trt[]": "arm", "y[1]": "month0", "y[2]": "month6", "y[3]": "month12"}
_PUBLISHED_ARMS = {"1": "EG", "3": "EP"}


def fit_example(data: Path, settings: dict[str, Any], seed: int, replicates: range) -> Columns:
    """Fit the three models of Table S.2 once for each replicate."""
    rows, priors = [], settings["priors"]
    for replicate in replicates:
        arms = [y / 100 for y in trial_arms(data, settings["records"], seed, replicate)]
        for model in ("SM", "MM1", "MM2"):
            rng = stream(seed, "growth-hormone", replicate, model)
            values, _ = criteria(model, arms, priors, settings["draws"], rng)
            rows.append((replicate, model, *values))
    return dict(zip(SCHEMA, zip(*rows, strict=True), strict=True))


def trial_arms(data: Path, records: bool, seed: int, replicate: int) -> list[Floats]:
    """Return the trial's two arms, from a file of the records or of their moments.

    From moments, they have exactly each pattern's count, means, SDs and correlations. These are the
    mixtures' sufficient statistics, so only the selection model can tell them from the records.
    """
    if records:
        return _read_records(data)
    rng = stream(seed, "growth-hormone", replicate, "data")
    return [
        np.vstack([_pattern(rows, rng) for _, rows in arm.groupby("pattern")])
        for _, arm in pd.read_csv(data).groupby("arm")
    ]


def _pattern(moments: pd.DataFrame, rng: np.random.Generator) -> Floats:
    count, seen = moments["n"].iloc[0], len(moments)
    correlation = np.eye(seen)
    correlation[:, :-1] += moments.filter(like="correlation").fillna(0).to_numpy()[:, : seen - 1]
    variances, axes = np.linalg.eigh(correlation, UPLO="L")
    # Two subjects span only one direction.
    rank = min(seen, count - 1)
    noise = np.column_stack([np.ones(count), rng.standard_normal((count, rank))])
    scores = np.linalg.qr(noise).Q[:, 1:] * np.sqrt((count - 1) * variances[-rank:])
    y = np.full((count, len(MONTHS)), np.nan)
    y[:, :seen] = moments["mean"].to_numpy() + scores @ axes[:, -rank:].T * moments["sd"].to_numpy()
    return y


def _read_records(path: Path) -> list[Floats]:
    frame = read_table(path, [*_PUBLISHED_COLUMNS, *_PUBLISHED_COLUMNS.values()])
    if set(_PUBLISHED_COLUMNS) <= set(frame):
        frame = frame.rename(columns=_PUBLISHED_COLUMNS)
        frame = frame.assign(arm=frame["arm"].map(_PUBLISHED_ARMS)).dropna(subset="arm")
    layout = TrialLayout([f"month{month}" for month in MONTHS], arm="arm")
    trial = by_arm(read_trial(UserColumns.of(frame), layout))
    arms = dict(zip((name.upper() for name in trial.arm_names), trial.arms, strict=True))
    if set(arms) != set(ARMS):
        raise InputError(f"{path}: the arms must be EG and EP, not {', '.join(trial.arm_names)}.")
    if trial.has_gaps:
        raise InputError(f"{path}: the paper's models need subjects who never return after a gap.")
    return [arms[name] for name in ARMS]
