"""This module tabulates the fits that failed, and why."""

from collections.abc import Mapping

import pyarrow.parquet as pq

from nonignorable.presentation.typeset import Table
from nonignorable.studies.registry import STUDIES


def failures_table(replicates: Mapping[str, str]) -> Table:
    """Count the failures of each method, model and criterion, from each study's file of rows."""
    rows = []
    for name, file in replicates.items():
        method = STUDIES[name].cell[-1]
        statuses = [column for column in pq.read_schema(file).names if column.endswith("status")]
        for column in statuses:
            groups = pq.read_table(file, columns=[method, column]).group_by([method, column])
            counts = groups.aggregate([([], "count_all")]).to_pandas().dropna()
            criterion = column.removesuffix("status").removesuffix("_")
            for fitted, own in counts.sort_values([method, column]).groupby(method):
                if len(failed := own[own[column] != "ok"]):
                    cause = failed.loc[failed["count_all"].idxmax(), column]
                    subject = f"{criterion} of {fitted}" if criterion else fitted
                    totals = (f"{part['count_all'].sum():,}" for part in (failed, own))
                    rows.append([subject, cause.removeprefix("failed: "), *totals])
    caption = "A fit that fails keeps its row, and is left out of the measures."
    return Table(caption, ["Method", "Commonest cause", "Failed", "Fits"], rows, labels=2)
