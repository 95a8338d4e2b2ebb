"""This module admits or refuses the rows in which a covariate is missing, which we call gaps."""

from collections.abc import Hashable

import numpy as np

from nonignorable.analysis.columns.cells import parse_numbers
from nonignorable.analysis.columns.covariates import incomplete
from nonignorable.analysis.columns.reader import Columns
from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats, Mask
from nonignorable.messages import Message, Option


def admit_gaps(
    columns: Columns, name: Hashable, gaps: Mask, outcome: Floats, allowed: bool
) -> None:
    """Note a covariate's gaps if the user has allowed them, and otherwise refuse them."""
    if gaps.all():
        raise InputError(f"The covariate {name} is missing in every row.")
    unseen = int(np.isnan(outcome[gaps]).sum())
    if not allowed:
        advice = Message(
            f"Of those, {unseen:,} are nonrespondents. Dropping the rows could bias the result, so "
            "keep them with ",
            Option("mark_gaps", True),
            ", or leave the covariate out.",
        )
        raise incomplete(columns, name, gaps, advice)
    is_text = not np.isfinite(parse_numbers(columns.find(name)[~gaps][:100])[0]).any()
    columns.notes.append(
        Message(
            f"{name} is missing for {gaps.sum() - unseen:,} respondents, who count but do not "
            f"shape the proxy, and for {unseen:,} nonrespondents, who are taken to be like the "
            "others.",
            columns.hint_if_read_as_missing(name, gaps) if is_text else "",
        )
    )
