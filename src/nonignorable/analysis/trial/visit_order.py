"""This module puts visits in the order of time, by their labels."""

import itertools
import math
import re
from collections.abc import Sequence

import numpy as np

from nonignorable.analysis.columns.cells import canonical
from nonignorable.errors import InputError
from nonignorable.messages import Option
from nonignorable.names import fold, listed

#: The times of visits that have a name and no number. A baseline comes after day −1.
_NAMED = dict.fromkeys(["baseline", "base", "bl", "pre", "randomisation", "randomization"], -1e-9)
_NAMED["screening"] = float("-inf")
#: The hyphen of a range, as in "weeks 1-4", is no minus sign.
_NUMBER = re.compile(r"(?:(?<!\d)-)?\d+(?:\.\d+)?")
#: This matches what only looks like a decimal: the visit 1.10, after 1.9, or the date 28.01.
_NO_DECIMAL = re.compile(r"[1-9]\d*\.\d*[1-9]0\b|\b[0-3]\d\.(0[1-9]|1[0-2])\b")
_DAYS = {"hour": 1 / 24, "day": 1.0, "week": 7.0, "month": 30.44, "year": 365.25}
_ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)( 00:00:00)?")


def times_of(labels: Sequence[str]) -> list[float] | None:
    """Give the one number in which the labels differ, or None if they differ in more."""
    texts = _without_joining_hyphens(labels)
    numbered = [text for text in texts if text not in _NAMED]
    times: list[float]
    if all(dates := [_ISO_DATE.fullmatch(text) for text in numbered]):
        times = [365.25 * int(d[1]) + 30.44 * int(d[2]) + 0.98 * int(d[3]) for d in dates if d]
    else:
        stems = {re.sub(r"[\s-]|s\b", "", _NUMBER.sub("#", text)) for text in numbered}
        if len(stems) > 1 or "#" not in stems.pop() or any(map(_NO_DECIMAL.search, numbered)):
            return None
        numbers = np.array([_NUMBER.findall(text) for text in numbered], dtype=float)
        varying = np.flatnonzero(np.ptp(numbers, axis=0))
        if len(varying) > 1:
            return None
        times = numbers[:, varying[0] if len(varying) else 0].tolist()
    in_turn = iter(times)
    return [_NAMED[text] if text in _NAMED else next(in_turn) for text in texts]


def baseline_among(labels: Sequence[str]) -> int | None:
    """Find the last visit whose whole label is a time of 0 or less, or the word baseline.

    The labels are in order. A number that is less than an earlier visit's is not a time.
    """
    texts = _without_joining_hyphens(labels)
    times = times_of(labels) or [_time_alone(text) for text in texts]
    found, latest = None, -math.inf
    for place, (text, time) in enumerate(zip(texts, times, strict=True)):
        if text == "baseline":
            found = place
        elif text not in _NAMED and time >= latest:
            found, latest = (place if time <= 0 else found), time
    return found


def _time_alone(text: str) -> float:
    """Read a label that is only a number and its unit. Any other has the time NaN."""
    is_time = re.fullmatch(
        f"(?:{'|'.join(_DAYS)}|visit)s?", _NUMBER.sub("", text, 1).strip() or "day"
    )
    return float(found[0]) if is_time and (found := _NUMBER.search(text)) else math.nan


def _without_joining_hyphens(labels: Sequence[str]) -> list[str]:
    """Remove a hyphen that joins every label to its number, as in "week-2": it is no minus sign."""
    texts = [fold(label).replace("−", "-") for label in labels]
    if all(re.search(r"\w-\d", text) for text in texts if re.search(r"\d", text)):
        return [re.sub(r"(?<=[^\W\d])-(?=\d)", " ", text) for text in texts]
    return texts


def time_axis(labels: Sequence[str], with_baseline: bool) -> list[float]:
    """Return the positions at which to draw the baseline and the visits.

    Visits whose times are unknown are evenly spaced.
    """
    times = times_of(labels)
    spans = [re.fullmatch(r"\D*?(\d+(?:\.\d+)?)\D*", label) for label in labels]
    units = [[days for unit, days in _DAYS.items() if unit in fold(label)] for label in labels]
    if times is None and all(spans) and all(units):
        times = [float(span[1]) * days[0] for span, days in zip(spans, units, strict=True) if span]
    if times and with_baseline:
        is_date = _ISO_DATE.fullmatch(labels[0])
        times = [times[0] - (times[-1] - times[0]) / len(times) if is_date else 0, *times]
    if times and all(a < b for a, b in itertools.pairwise([-math.inf, *times])):
        return times
    return list(range(len(labels) + with_baseline))


def positions_in_time(labels: Sequence[str], order: Sequence[object] | None) -> list[float]:
    """Give a sortable time for each label. Labels with equal times are spellings of one visit."""
    if order is not None:
        places = {canonical(label): place for place, label in enumerate(order)}
        if unlisted := [label for label in labels if canonical(label) not in places]:
            raise InputError(
                f"The order of the visits leaves out {listed(unlisted)}. Add them to ",
                Option("visit_order"),
                ", or leave those visits out of the analysis.",
            )
        return [places[canonical(label)] for label in labels]
    if (times := times_of(labels)) is None:
        raise InputError(
            f"The order of the visits {listed(labels)} cannot be told from their names. Give ",
            Option("visit_order"),
            ".",
        )
    return times
