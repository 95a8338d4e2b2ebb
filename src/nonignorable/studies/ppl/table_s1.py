"""Making Table S.1, which describes the growth hormone trial by arm, pattern and month."""

import numpy as np
import pandas as pd

from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.dropout.patterns import visits_seen
from nonignorable.presentation.typeset import Table, number, without_repeats
from nonignorable.studies.ppl.growth_hormone import ARMS, MONTHS

_KEYS = ["arm", "pattern", "month"]


def describe(arms: list[Floats], published: pd.DataFrame) -> pd.DataFrame:
    """Give each pattern's means and SDs, with the published ones and their differences."""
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
    return values


def lay_out(values: pd.DataFrame) -> Table:
    """Set the months side by side, as the supplement does."""
    rows = []
    for (arm, pattern), months in values.groupby(_KEYS[:2], sort=False):
        cells = [f"{number(row.mean)} ({number(row.sd)})" for row in months.itertuples()]
        cells += [""] * (len(MONTHS) - len(cells))
        rows.append([str(arm), str(pattern).capitalize(), str(months["n"].iloc[0]), *cells])
    caption = (
        "Table S.1. Mean (SD) of quadriceps strength in the growth hormone trial, with exercise "
        "and growth hormone (EG) or exercise and placebo (EP). Pattern s has the n_s subjects who "
        "were last seen at visit s."
    )
    header = ["Treatment", "s", "n_s", *(f"Month {month}" for month in MONTHS)]
    return Table(caption, header, without_repeats(rows, 1), labels=2)


def beside_published(values: pd.DataFrame) -> Table:
    """Set each of the trial's counts, means and SDs beside the published one."""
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
    caption = "Table S.1. Each of the growth hormone trial's numbers, beside the published one."
    header = ["Arm", "Visits seen", "Month", "n", "Paper"]
    header += ["Mean", "Paper", "Diff.", "SD", "Paper", "Diff."]
    return Table(caption, header, without_repeats(rows, 2), labels=3)
