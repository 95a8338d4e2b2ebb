"""A study's numbers beside the published ones."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from nonignorable.studies.comparison.verdicts import judge
from nonignorable.studies.plan import Plan
from nonignorable.studies.ppl import grid as ppl_grid
from nonignorable.studies.ppl import performance as ppl
from nonignorable.studies.ppma import grid as ppma_grid
from nonignorable.studies.ppma import performance as ppma

KEYS = {"ppma": ppma.KEYS, "ppl": ppl.KEYS}
PUBLISHED = Path(__file__).parents[1] / "published"
_NUMBERS = ["published", "reproduced", "mcse", "z", "replications", "failed"]


def compare(plan: Plan, study: str) -> pd.DataFrame:
    if study == "ppma":
        return compare_ppma(ppma.performance(plan))
    return compare_ppl(ppl.performance(plan), plan.ppl.uses_surrogate)


def compare_ppma(reproduced: pd.DataFrame) -> pd.DataFrame:
    numbers = _beside_print(reproduced[reproduced["measure"] != "coverage"], "ppma")
    ours, theirs = numbers["replications"], ppma_grid.PAPER_REPLICATIONS
    of_mean = numbers["mcse"] ** 2 * (1 + ours / theirs)
    # Pooling keeps a count of 0 or 1000 from passing as exact.
    pooled = (numbers["reproduced"] * ours + numbers["published"] * theirs) / (ours + theirs)
    of_count = pooled * (ppma.PRINTED_UNIT - pooled) * (1 / ours + 1 / theirs)
    variance = of_count.where(numbers["measure"] == "noncoverage", of_mean)
    return _finish(judge(numbers.assign(se=np.sqrt(variance + 1 / 12)), "ppma"), "ppma")


def compare_ppl(reproduced: pd.DataFrame, from_surrogate: bool) -> pd.DataFrame:
    numbers = _beside_print(reproduced, "ppl")
    example = numbers["table"] == "S.2"
    numbers["published_sd"] = numbers["published_sd"].fillna(numbers["sd"])
    theirs = np.where(example, 1, ppl_grid.PAPER_REPLICATIONS)
    last_digit = np.where(numbers["summary"] == "T4", 1, 0.1)
    variance = numbers["mcse"] ** 2 + numbers["published_sd"] ** 2 / theirs + last_digit**2 / 12
    judged = judge(numbers.assign(se=np.sqrt(variance)), "ppl")
    if from_surrogate:
        rows = example & (judged["verdict"] != "not-run")
        judged.loc[rows, ["z", "verdict", "note"]] = np.nan, "illustrative", "from a surrogate"
    return _finish(judged, "ppl")


def read_numbers(path: Path, study: str) -> pd.DataFrame:
    """A published or comparison file, with its keys as text."""
    text = dict.fromkeys([*KEYS[study], "verdict", "note"], str)
    numbers = pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""])
    return numbers.fillna(dict.fromkeys(text, ""))


def read_comparisons(files: Mapping[str, str]) -> dict[str, pd.DataFrame]:
    return {study: read_numbers(Path(files[study]), study) for study in KEYS}


def _beside_print(reproduced: pd.DataFrame, study: str) -> pd.DataFrame:
    """Published numbers in their printed order, and then those that print lacks."""
    keys = KEYS[study]
    published = read_numbers(PUBLISHED / f"{study}.csv", study).set_index(keys)
    published = published.rename(columns={"value": "published", "sd": "published_sd"})
    ours = reproduced.astype(dict.fromkeys(keys, str)).set_index(keys).astype(float)
    return pd.concat([published, ours], axis=1, sort=False).reset_index()


def _finish(judged: pd.DataFrame, study: str) -> pd.DataFrame:
    columns = [*KEYS[study], *_NUMBERS, "verdict", "note"]
    return judged[columns].astype({"replications": "Int64", "failed": "Int64"})
