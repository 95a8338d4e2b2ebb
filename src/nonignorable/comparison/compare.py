"""A study's numbers beside the published ones."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from nonignorable.comparison.discrepancies import Discrepancy
from nonignorable.comparison.verdicts import judge
from nonignorable.studies.study import Study

_NUMBERS = ["published", "reproduced", "mcse", "z", "replications", "failed"]


def compare(
    study: Study, measures: pd.DataFrame, published: pd.DataFrame, known: Sequence[Discrepancy]
) -> pd.DataFrame:
    """Published numbers in their printed order, and then those that print lacks."""
    keys = list(study.keys)
    theirs = published.rename(columns={"value": "published", "sd": "published_sd"})
    ours = study.as_printed(measures).rename(
        columns={"value": "reproduced", "used": "replications"}
    )
    sides = [side.set_index(keys).astype(float) for side in (theirs, ours)]
    numbers = pd.concat(sides, axis=1, sort=False).reset_index()
    known = [entry for entry in known if entry.study == study.name]
    judged = judge(numbers.assign(se=study.standard_error(numbers)), known)
    alone = judged["table"].isin(study.unjudged) & (judged["verdict"] != "not-run")
    judged.loc[alone, ["z", "verdict", "note"]] = np.nan, "illustrative", "one data set"
    columns = [*keys, *_NUMBERS, "verdict", "note", "seed"]
    return judged[columns].astype(dict.fromkeys(["replications", "failed", "seed"], "Int64"))


def read_numbers(path: str | Path, study: Study) -> pd.DataFrame:
    """A file of measures, published numbers or verdicts, with its keys as text."""
    text = dict.fromkeys([*study.keys, "verdict", "note"], str)
    numbers = pd.read_csv(
        path, dtype=text, keep_default_na=False, na_values=[""], float_precision="round_trip"
    )
    return numbers.fillna(dict.fromkeys(text, ""))
