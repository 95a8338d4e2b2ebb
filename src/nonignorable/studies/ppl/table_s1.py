"""Table S.1: the growth hormone trial by arm, dropout pattern and month."""

import numpy as np
import pandas as pd

from nonignorable.arrays import Floats
from nonignorable.estimators.dropout.patterns import visits_seen
from nonignorable.studies.ppl.growth_hormone import ARMS, MONTHS
from nonignorable.typeset import Table, number, without_repeats


def describe(
    arms: list[Floats], published: pd.DataFrame, source: str
) -> tuple[Table, pd.DataFrame]:
    printed = {
        key: ", ".join(f"{mean} ({sd})" for mean, sd in zip(rows["mean"], rows["sd"], strict=True))
        for key, rows in published.groupby(["arm", "pattern"])
    }
    values, rows = [], []
    for arm, y in zip(ARMS, arms, strict=True):
        seen = visits_seen(y)
        groups = {str(pattern): y[seen == pattern] for pattern in np.unique(seen)} | {"all": y}
        for pattern, subjects in groups.items():
            cells = []
            for month, column in pd.DataFrame(subjects, columns=MONTHS).items():
                mean, sd = column.mean(), column.std()
                cells.append(f"{number(mean)} ({number(sd)})" if column.count() else "")
                if column.count():
                    values.append((arm, pattern, len(subjects), month, mean, sd, source))
            rows.append([arm, pattern, str(len(subjects)), *cells, printed.get((arm, pattern), "")])
    caption = (
        f"Table S.1. Quadriceps strength in the growth hormone trial: mean (SD). Data: {source}."
    )
    frame = pd.DataFrame(values, columns=["arm", "pattern", "n", "month", "mean", "sd", "data"])
    header = ["Arm", "Visits seen", "n", *(f"Month {month}" for month in MONTHS), "Published"]
    return Table(caption, header, without_repeats(rows, 1), labels=2), frame
