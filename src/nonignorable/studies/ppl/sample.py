"""This module gives one simulated trial as a data frame."""

import numpy as np
import pandas as pd

from nonignorable.studies.ppl.generate import draw_trials
from nonignorable.studies.ppl.truths import Truth


def trial_of(name: str, truth: Truth, n: int, seed: int, replicate: int) -> pd.DataFrame:
    (trial,) = draw_trials(name, truth, n, seed, range(replicate, replicate + 1))
    frame = pd.DataFrame(np.vstack(trial.arms)).rename(columns=lambda visit: f"y{visit + 1}")
    frame.insert(0, "arm", np.repeat([1, 2], list(map(len, trial.arms))))
    return frame
