"""A study's numbers beside the published ones."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nonignorable.comparison.verdicts import judge, selected
from nonignorable.studies.study import Study

_COLUMNS = ["published", "reproduced", "mcse", "z", "replications", "failed", "verdict", "note"]
_COLUMNS += ["difference", "se", "as_printed", "as_printed_z", "listed", "calibrated", "seed"]
_TEXT = ["verdict", "note", "listed", "artefact"]


class Comparison(NamedTuple):
    study: Study
    numbers: pd.DataFrame


class Notes(NamedTuple):
    """What is known of particular numbers. Each entry selects them by their keys."""

    exceptions: Sequence[Mapping[str, Any]] = ()
    #: Choices and errata. Those with `calibrated_on` were chosen to fit those numbers.
    choices: Sequence[Mapping[str, Any]] = ()


def compare(
    study: Study, measures: pd.DataFrame, published: pd.DataFrame, notes: Notes
) -> pd.DataFrame:
    """Published numbers in their printed order, and then those that print lacks."""
    keys = list(study.keys)
    names = {"value": "published", "sd": "published_sd", "replications": "published_replications"}
    given = published.reindex(columns=["replications"])
    published = published.assign(replications=given.fillna(study.paper_replications))
    theirs = published.rename(columns=names).set_index(keys)

    def beside_print(ours: pd.DataFrame) -> pd.DataFrame:
        ours = study.as_printed(ours).rename(
            columns={"value": "reproduced", "used": "replications"}
        )
        sides = [theirs, ours.set_index(keys).drop(columns="artefact", errors="ignore")]
        numbers = pd.concat(
            [side.astype(float) for side in sides], axis=1, sort=False
        ).reset_index()
        numbers["difference"] = numbers["reproduced"] - numbers["published"]
        numbers["se"] = study.standard_error(numbers)
        return numbers.assign(z=numbers["difference"] / numbers["se"])

    emulations = measures[measures["artefact"] != ""]
    emulated = beside_print(emulations).merge(emulations[[*keys, "artefact"]])
    # An emulation with no stable value demonstrates nothing.
    emulated["z"] = emulated["z"].where((emulated["dominated"] == 0) & (emulated["failed"] == 0))
    emulated = emulated.rename(columns={"reproduced": "as_printed", "z": "as_printed_z"})
    numbers = beside_print(measures[measures["artefact"] == ""]).merge(
        emulated[[*keys, "artefact", "as_printed", "as_printed_z"]], how="left", on=keys
    )
    numbers = judge(numbers, notes.exceptions)
    alone = numbers["table"].isin(study.unjudged) & (numbers["verdict"] != "not-run")
    numbers.loc[alone, ["z", "se", "verdict"]] = np.nan, np.nan, "not-judged"
    numbers.loc[alone, "note"] = "One data set, for which print's Monte Carlo error is unknown."
    numbers["calibrated"] = False
    for choice in notes.choices:
        if "calibrated_on" in choice:
            numbers["calibrated"] |= selected(numbers, choice["calibrated_on"])
    counts = dict.fromkeys(["replications", "failed", "seed"], "Int64")
    return numbers[keys + _COLUMNS].astype(counts)


def read_numbers(path: str | Path, study: Study) -> pd.DataFrame:
    """A file of measures, published numbers or verdicts, with its keys as text."""
    text = dict.fromkeys([*study.keys, *_TEXT], str)
    numbers = pd.read_csv(
        path, dtype=text, keep_default_na=False, na_values=[""], float_precision="round_trip"
    )
    return numbers.fillna(dict.fromkeys(text, ""))
