"""Table S.1: the growth hormone trial by arm, dropout pattern and month, beside print."""

import numpy as np
import pandas as pd

from nonignorable.arrays import Floats
from nonignorable.estimators.dropout.patterns import visits_seen
from nonignorable.studies.ppl.growth_hormone import ARMS, MONTHS
from nonignorable.typeset import Table, number, without_repeats

_KEYS = ["arm", "pattern", "month"]


def describe(arms: list[Floats], published: pd.DataFrame) -> tuple[Table, pd.DataFrame]:
    records = []
    for arm, y in zip(ARMS, arms, strict=True):
        seen = visits_seen(y)
        groups = {str(pattern): y[seen == pattern] for pattern in np.unique(seen)} | {"all": y}
        for pattern, subjects in groups.items():
            for month, column in pd.DataFrame(subjects, columns=MONTHS).items():
                if column.count():
                    records.append(
                        (arm, pattern, len(subjects), month, column.mean(), column.std())
                    )
    values = pd.DataFrame(records, columns=["arm", "pattern", "n", "month", "mean", "sd"])
    values = values.merge(published, how="left", on=_KEYS, suffixes=("", "_published"))
    for name in ("mean", "sd"):
        values[f"{name}_difference"] = values[name] - values[f"{name}_published"]
    rows = [
        [
            *(str(row[key]) for key in _KEYS),
            *(number(row[key]) for key in ("n", "n_published")),
            *(
                number(row[name + side], decimals)
                for name in ("mean", "sd")
                for side, decimals in (("", 1), ("_published", 0), ("_difference", 1))
            ),
        ]
        for row in values.to_dict("records")
    ]
    caption = "Table S.1. Quadriceps strength in the growth hormone trial, beside print."
    header = ["Arm", "Visits seen", "Month", "n", "Print"]
    header += ["Mean", "Print", "Diff.", "SD", "Print", "Diff."]
    return Table(caption, header, without_repeats(rows, 2), labels=3), values
