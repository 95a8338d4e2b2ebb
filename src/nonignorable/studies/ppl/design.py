"""The cells of the DIC and loss study, and the tables that they fill."""

import itertools
from collections.abc import Mapping
from typing import Any

PAPER_REPLICATIONS = 200
PAPER_TRUTHS = ("SM0", "MM1", "MM2")
MODELS = ("SM0", "SM", "MM1", "MM2")
#: The settings, a truth and n, of Tables S.4 to S.12.
PAPER_SETTINGS = list(itertools.product(PAPER_TRUTHS, (50, 100, 2000)))
#: A column with this suffix, such as waic_status, says whether a user's criterion was computed.
STATUS = "_status"
SUMMARIES = ("T1", "T2", "T3", "T4")
BOTH_DEFINITIONS = ("p_d_plug_in", "p_d_variance", "dic_plug_in", "dic_variance")
#: The shard's column behind each kind of DIC; "{}" stands for the model's printed definition.
DICS = {
    "DIC as printed": "dic_{}",
    "DIC, plug-in pD": "dic_plug_in",
    "DIC, variance pD": "dic_variance",
}
TITLES = {
    "S.2": "Observed-data DIC in the growth hormone trial",
    "S.3": "Observed-data DIC, averaged over replications",
    "picks": "How often each criterion is smallest for each model (%)",
}


def loss_table(truth: str, n: int) -> str:
    if (truth, n) in PAPER_SETTINGS:
        return f"S.{4 + PAPER_SETTINGS.index((truth, n))}"
    return f"{truth}-n{n}"


def loss_title(truth: str, n: int) -> str:
    return f"Posterior predictive loss when {truth} is true and each arm has {n} subjects"


def artefact_of(cell: Mapping[str, str], artefacts: list[dict[str, Any]]) -> dict[str, Any] | None:
    """Find the first of `artefacts` that has this cell.

    An artefact with `modes` imitates Markov chains stuck in one mode, and one without imitates
    rounded deviances. If a cell has both kinds, the second is given under the key `rounding`.
    """
    found = [
        {key: value for key, value in artefact.items() if key != "cells"}
        for artefact in artefacts
        if all(cell[key] in values for key, values in artefact["cells"].items())
    ]
    if not found:
        return None
    roundings = [artefact for artefact in found if "modes" not in artefact]
    return found[0] | ({"rounding": roundings[0]} if roundings and "modes" in found[0] else {})
