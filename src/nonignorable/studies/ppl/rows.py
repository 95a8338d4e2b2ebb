"""This module names the columns of a fit in the DIC and loss study, built-in or a user's."""

from collections.abc import Iterable

from nonignorable.estimators.dropout.dic import Deviance
from nonignorable.estimators.dropout.loss import Loss
from nonignorable.estimators.dropout.summaries import SUMMARIES

DIC = ("deviance", "p_d_plug_in", "p_d_variance", "dic_plug_in", "dic_variance")
CRITERIA = (
    *DIC,
    *(f"{part}_{name.lower()}" for name in SUMMARIES for part in ("gof", "complexity", "loss")),
)
#: MM2's regression for a visit, shared by both arms, tends to fit just one of them. The last two
#: columns are the share of draws in which that is arm 1, at the second and third visits.
COLUMNS = (*CRITERIA, "ess", "r_hat", "y2_follows_arm_1", "y3_follows_arm_1")
CRITERIA_SCHEMA = {**dict.fromkeys(COLUMNS, float), "status": str}
SCHEMA = {"replicate": int, "redraws": int, **CRITERIA_SCHEMA}
#: The criteria again with the published computation's artefact, if the cell has one; and its name.
SCHEMA |= {**{f"as_printed_{name}": float for name in CRITERIA}, "artefact": str}
#: Where chains were stuck and deviances rounded too, DIC with the rounding alone; and its name.
SCHEMA |= {**{f"rounded_{name}": float for name in DIC}, "rounding": str}


def dic_values(deviance: Deviance) -> list[float]:
    p_d = [deviance.p_d_plug_in, deviance.p_d_variance]
    return [deviance.mean, *p_d, *(deviance.mean + penalty for penalty in p_d)]


def loss_values(losses: Iterable[Loss]) -> list[float]:
    return [value for loss in losses for value in (*loss, loss.criterion())]
