"""Table S.1: the growth hormone trial by arm, dropout pattern and month."""

import numpy as np
import pandas as pd

from nonignorable.studies.plan import Plan
from nonignorable.studies.typeset import Table, number, without_repeats

ILLUSTRATIVE = "Illustrative: computed from a surrogate, since the records are not public."


def data_label(plan: Plan) -> str:
    return "surrogate (illustrative)" if plan.ppl.uses_surrogate else "records"


def describe_records(plan: Plan) -> tuple[Table, pd.DataFrame]:
    # These load the models, which no other table needs.
    from nonignorable.estimators.dropout.patterns import visits_seen
    from nonignorable.studies.ppl.growth_hormone import ARMS, MONTHS, records

    job = plan.ppl.growth_job()
    values, rows = [], []
    for arm, y in zip(ARMS, records(job, job.settings["correlations"][0], 0), strict=True):
        seen = visits_seen(y)
        groups = {str(pattern): y[seen == pattern] for pattern in np.unique(seen)} | {"all": y}
        for pattern, subjects in groups.items():
            cells = []
            for month, column in pd.DataFrame(subjects, columns=MONTHS).items():
                mean, sd = column.mean(), column.std()
                cells.append(f"{number(mean)} ({number(sd)})" if column.count() else "")
                if column.count():
                    values.append((arm, pattern, len(subjects), month, mean, sd))
            rows.append([arm, pattern, str(len(subjects)), *cells])
    caption = "Table S.1. Quadriceps strength in the growth hormone trial: mean (SD)."
    frame = pd.DataFrame(values, columns=["arm", "pattern", "n", "month", "mean", "sd"])
    frame["data"] = data_label(plan)
    if plan.ppl.uses_surrogate:
        caption += f" {ILLUSTRATIVE} It is built to match each pattern's printed row."
    header = ["Arm", "Visits seen", "n", *(f"Month {month}" for month in MONTHS)]
    return Table(caption, header, without_repeats(rows, 1), labels=2), frame
