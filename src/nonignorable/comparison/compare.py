"""A study's numbers beside the published ones, with a z and a verdict for each.

A number that misses is called explained only if it agrees once a known artefact of the published
computation is emulated.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nonignorable.studies.factors import LEVELS, factors_in, with_factors
from nonignorable.studies.measures import SD, combined_error
from nonignorable.studies.study import Study

COMPARED = ("agrees", "explained", "unstable", "differs")
VERDICTS = (*COMPARED, "not-judged", "unpublished", "not-run")
#: A number agrees with the published one when |z| is at most this.
Z_LIMIT = 3
_MOST_FAILED = 0.01
_COLUMNS = ["published", "reproduced", "mcse", "z", "replications", "failed", "verdict", "note"]
_COLUMNS += ["difference", "se", "as_printed", "as_printed_z", "listed", "calibrated", "seed"]
_COLUMNS += ["artefact", "calibrated_by", "rounding"]
_TEXT = ["verdict", "note", "listed", "artefact", "calibrated_by", LEVELS]
CHANCE = "Probably chance: it is not among the few that differ with 2,000 replications."
#: A function that takes numbers with both sides, and gives their differences and errors.
Gap = Callable[[pd.DataFrame], tuple[pd.Series, pd.Series]]


def judge(numbers: pd.DataFrame, exceptions: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """Add `verdict`, `note`, and `listed`, which is the kind of exception that a number is.

    Where an `artefact` of the published computation was emulated, `as_printed_z` is its z.
    """
    result = numbers.assign(verdict="differs", note="", listed="")

    def mark(rows: pd.Series, verdict: str, note: str | pd.Series = "") -> None:
        result.loc[rows, "verdict"] = verdict
        result["note"] = result["note"].mask(rows, note)

    agrees = numbers["z"].abs() <= Z_LIMIT
    mark(agrees, "agrees")
    dominated = numbers["dominated"] == 1
    mark(dominated, "unstable", "One replicate, or a few, dominate the Monte Carlo error.")
    mark(~agrees & (numbers["as_printed_z"].abs() <= Z_LIMIT), "explained", numbers["artefact"])
    for exception in (each for each in exceptions if "numbers" in each):
        named = selected(numbers, exception["numbers"])
        result.loc[named, "listed"] = exception["kind"]
        if exception["kind"] == "open":
            mark(named & ~agrees, "differs", exception["reason"])
        else:
            mark(named, "unstable", exception["reason"])
    mark(often_failed(numbers), "unstable", "Over 1% of replicates failed.")
    mark(numbers["published"].isna(), "unpublished")
    mark(numbers["replications"].isna(), "not-run")
    return result


def compared_rows(numbers: pd.DataFrame) -> pd.DataFrame:
    """Keep the numbers that were both published and reproduced, and have a z."""
    return numbers[numbers["verdict"].isin(COMPARED)]


def often_failed(numbers: pd.DataFrame) -> pd.Series:
    failed = numbers["failed"].astype(float)
    return failed > _MOST_FAILED * (failed + numbers["replications"].astype(float))


def selected(numbers: pd.DataFrame, selector: Mapping[str, Sequence[Any]]) -> pd.Series:
    """Find the rows that have, in every column of `selector`, one of its values."""
    wanted = {key: [str(value) for value in values] for key, values in selector.items()}
    return numbers.reindex(columns=list(wanted)).isin(wanted).all(axis=1)


class Comparison(NamedTuple):
    """A study's numbers, with a row for each that has its z and verdict."""

    study: Study
    numbers: pd.DataFrame
    #: The SDs that are published beside those numbers, with the same columns. They have a count of
    #: their own, and stay outside the check.
    sds: pd.DataFrame


class Notes(NamedTuple):
    """What is known of particular numbers. Each entry selects them by their keys."""

    exceptions: Sequence[Mapping[str, Any]] = ()
    #: The modelling choices. Those with `calibrated_on` were made to fit those numbers.
    choices: Sequence[Mapping[str, Any]] = ()


def compare(
    study: Study, measures: pd.DataFrame, published: pd.DataFrame, notes: Notes
) -> Comparison:
    """Judge the published numbers in their published order, and then list any others."""

    def gap(both: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
        return both["reproduced"] - both["published"], combined_error(both)

    study = study.keyed_like(measures)
    if LEVELS in study.keys:
        measures = measures.fillna({LEVELS: ""})
        published = published.assign(**{LEVELS: published.get(LEVELS, "")})
    elif LEVELS in published:
        published = published[published[LEVELS] == ""].drop(columns=LEVELS)
    factors = measures
    measures = measures.drop(columns=factors_in(measures))
    given = published.reindex(columns=["replications"])
    published = published.assign(replications=given.fillna(study.paper_replications))
    is_own = "rounding" in published
    if not is_own:
        published["rounding"] = [
            10.0 ** -study.decimals(row) for row in published.to_dict("records")
        ]
    ours = study.as_printed(measures)
    # A user's published table may have any other measure too.
    others = set(published["measure"]) - set(ours["measure"])
    ours = pd.concat([ours, measures[measures["measure"].isin(others)]])
    numbers = _judged(study, ours, published, gap, notes)
    sds = _compare_sds(study, measures, published, notes) if study.prints_sds else numbers[:0]
    if not is_own:
        numbers, sds = (rows.drop(columns="rounding") for rows in (numbers, sds))
    return Comparison(study, with_factors(numbers, factors), sds)


def _compare_sds(
    study: Study, measures: pd.DataFrame, published: pd.DataFrame, notes: Notes
) -> pd.DataFrame:
    """Judge SDs on the log scale. No choice was calibrated to them, and none is listed."""

    def gap(both: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
        # The relative error of an SD, √((κ − 1) / 4K), rests on our replicates' kurtosis κ.
        sides = 1 + both["replications"] / both["published_replications"]
        sampling = (both["mcse"] / both["reproduced"]) ** 2 * sides
        rounding = (both["rounding"] / both["published"]) ** 2 / 12
        with np.errstate(divide="ignore"):
            return np.log(both["reproduced"] / both["published"]), np.sqrt(sampling + rounding)

    ours = measures[measures["measure"].str.endswith(SD)]
    ours = ours.assign(measure=ours["measure"].str.removesuffix(SD))
    theirs = published.dropna(subset="sd").assign(value=lambda rows: rows["sd"])
    sds = _judged(study, ours, theirs, gap, Notes())
    differs = sds["verdict"] == "differs"
    if lasting := [exception for exception in notes.exceptions if "sds" in exception]:
        sds.loc[differs, "note"] = CHANCE
    for exception in lasting:
        sds.loc[differs & selected(sds, exception["sds"]), "note"] = exception["reason"]
    return sds[sds["published"].notna()]


def _judged(
    study: Study, ours: pd.DataFrame, published: pd.DataFrame, gap: Gap, notes: Notes
) -> pd.DataFrame:
    keys = list(study.keys)
    names = {name: f"published_{name}" for name in ("sd", "mcse", "replications")} | {
        "value": "published"
    }
    theirs = published.rename(columns=names).set_index(keys).astype(float)
    ours = ours.rename(columns={"value": "reproduced", "used": "replications"}).set_index(keys)
    artefacts = ours["artefact"]
    ours = ours.drop(columns="artefact").astype(float)

    def with_z(both: pd.DataFrame) -> pd.DataFrame:
        difference, se = gap(both := both.reset_index())
        return both.assign(difference=difference, se=se, z=difference / se)

    is_emulation = (artefacts != "").to_numpy()
    numbers = with_z(pd.concat([theirs, ours[~is_emulation]], axis=1, sort=False))
    emulations = ours[is_emulation].assign(artefact=artefacts.to_numpy()[is_emulation])
    missed = numbers.loc[numbers["z"].abs() > Z_LIMIT, keys]
    needed = _needed_emulations(with_z(emulations.join(theirs, sort=False)), missed)
    numbers = judge(numbers.merge(needed, how="left", on=keys), notes.exceptions)
    alone = numbers["table"].isin(study.unjudged) & (numbers["verdict"] != "not-run")
    numbers.loc[alone, ["z", "se", "verdict"]] = np.nan, np.nan, "not-judged"
    numbers.loc[alone, "note"] = "One data set, for which the paper's Monte Carlo error is unknown."
    names_of_choices = pd.Series("", numbers.index, dtype="str")
    for choice in notes.choices:
        if "calibrated_on" in choice:
            resting = selected(numbers, choice["calibrated_on"] | choice.get("rests_on_it", {}))
            names_of_choices[resting] += f" {choice['name']}"
    numbers["calibrated_by"] = names_of_choices.str.strip()
    numbers["calibrated"] = numbers["calibrated_by"] != ""
    counts = dict.fromkeys(["replications", "failed", "seed"], "Int64")
    return numbers[keys + _COLUMNS].fillna({"artefact": ""}).astype(counts)


def _needed_emulations(emulated: pd.DataFrame, missed: pd.DataFrame) -> pd.DataFrame:
    """Give each of the `missed` keys its simplest emulation that agrees, and others the fullest."""
    # An emulation with no stable value demonstrates nothing.
    z = emulated["z"].where((emulated["dominated"] == 0) & (emulated["failed"] == 0))
    emulated = emulated.assign(as_printed=emulated["reproduced"], as_printed_z=z)
    keys = list(missed)
    candidates = pd.concat([emulated[z.abs() <= Z_LIMIT].merge(missed), emulated[::-1]])
    return candidates.drop_duplicates(keys)[[*keys, "artefact", "as_printed", "as_printed_z"]]


def means_and_sds(comparison: Comparison) -> pd.DataFrame:
    """Join both kinds of number, with a measure such as `gof_sd` for the SD of `gof`."""
    sds = comparison.sds.assign(measure=comparison.sds["measure"] + SD)
    return pd.concat([comparison.numbers, sds], ignore_index=True)


def read_numbers(path: str | Path, study: Study) -> pd.DataFrame:
    """Read a CSV file of measures, published numbers or verdicts, with its keys as text."""
    text = dict.fromkeys([*study.keys, *_TEXT], str)
    numbers = pd.read_csv(
        path, dtype=text, keep_default_na=False, na_values=[""], float_precision="round_trip"
    )
    return numbers.fillna(dict.fromkeys(text, ""))
