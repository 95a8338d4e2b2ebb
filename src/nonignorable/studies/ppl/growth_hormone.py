"""The growth hormone example, on the real records or on a surrogate for them."""

from pathlib import Path

import numpy as np
import pandas as pd

from nonignorable.analysis.dropout.trial import wide_trial
from nonignorable.arrays import Floats
from nonignorable.errors import InputError
from nonignorable.files.tables import read_table
from nonignorable.streams import stream
from nonignorable.studies.jobs import Job, Rows
from nonignorable.studies.ppl.models import GROWTH_HORMONE_PRIORS
from nonignorable.studies.ppl.simulate import criteria

ARMS = ("EG", "EP")
MONTHS = (0, 6, 12)
_TABLE_S1 = Path(__file__).parents[1] / "published" / "growth-hormone.csv"


def simulate(job: Job) -> Rows:
    rows = []
    for correlation in job.settings["correlations"]:
        for replicate in job.replicates:
            arms = [y / 100 for y in records(job, correlation, replicate)]
            for model in ("SM", "MM1", "MM2"):
                rng = stream(job.seed, "growth-hormone", correlation, replicate, model)
                result = criteria(model, arms, GROWTH_HORMONE_PRIORS, job.settings["draws"], rng)
                key = {"replicate": replicate, "correlation": correlation, "model": model}
                rows.append(key | result)
    return rows


def records(job: Job, correlation: float, replicate: int) -> list[Floats]:
    """The two arms: the real ones if the job names a file, and otherwise a surrogate."""
    if job.settings["records"]:
        return _read_records(Path(job.settings["records"]))
    return surrogate(correlation, stream(job.seed, "growth-hormone", replicate, "data"))


def surrogate(correlation: float, rng: np.random.Generator) -> list[Floats]:
    """Records with exactly the counts, means and SDs of each pattern in Table S.1."""
    table = pd.read_csv(_TABLE_S1).query("pattern != 'all'")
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
