"""Putting visits in the order of time, by their labels."""

import itertools
import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from nonignorable.analysis.columns.cells import canonical
from nonignorable.errors import InputError, Option
from nonignorable.names import fold, listed

#: Names of visits at the start of a trial. Those in one tuple are spellings of the same visit.
_STARTS = [("baseline", "base", "bl"), ("pre",), ("randomisation", "randomization")]
#: The times of visits that have a name and no number. The start is just before time 0.
_NAMED = dict.fromkeys(itertools.chain(*_STARTS), -1e-9) | {"screening": -math.inf}
#: The hyphen of a range, as in "weeks 1-4", is no minus sign.
_NUMBER = re.compile(r"(?:(?<!\d)-)?\d+(?:\.\d+)?")
#: These numbers may not be decimals, so they give no order: visit 1.10 may follow 1.9, and 28.01
#: may be a date.
_DOUBTFUL_DECIMAL = re.compile(r"[1-9]\d*\.\d*[1-9]0\b|\b[0-3]\d\.(0[1-9]|1[0-2])\b")
_DAYS = {"hour": 1 / 24, "day": 1.0, "week": 7.0, "month": 30.44, "year": 365.25}
_ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)( 00:00:00)?")


def times_of(labels: Sequence[str]) -> list[float] | None:
    """Give each label's time, or None if the labels do not show their order.

    Apart from named visits such as a baseline, the labels must all be dates, or be alike but for
    one number, which is then the time.
    """
    texts = _without_joining_hyphens(labels)
    numbered = [text for text in texts if text not in _NAMED]
    times: list[float]
    if all(dates := [_ISO_DATE.fullmatch(text) for text in numbered]):
        # Days count a little short, so that the 31st comes before the next month's 1st.
        times = [365.25 * int(d[1]) + 30.44 * int(d[2]) + 0.98 * int(d[3]) for d in dates if d]
    else:
        # With numbers masked, and no plurals or separators, "Week 1" is like "weeks-2".
        stems = {re.sub(r"[\s-]|s\b", "", _NUMBER.sub("#", text)) for text in numbered}
        is_doubtful = any(map(_DOUBTFUL_DECIMAL.search, numbered))
        if len(stems) > 1 or "#" not in stems.pop() or is_doubtful:
            return None
        numbers = np.array([_NUMBER.findall(text) for text in numbered], dtype=float)
        varying = np.flatnonzero(np.ptp(numbers, axis=0))
        if len(varying) > 1:
            return None
        times = numbers[:, varying[0] if len(varying) else 0].tolist()
    in_turn = iter(times)
    return [_NAMED[text] if text in _NAMED else next(in_turn) for text in texts]


def baseline_among(labels: Sequence[str]) -> int | None:
    """Find the last visit that has a time of 0 or less, or that is called baseline.

    The labels are in order, so a number that is less than an earlier visit's is not a time: "Day 0"
    after "Week 8" belongs to a later period. A name such as "pre" is too doubtful to be chosen
    here; `baseline.py` asks the user about it.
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
    """Read a label that is only a number, with or without a unit. Any other has the time NaN."""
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


def may_be_negative(labels: Sequence[str]) -> bool:
    """Say whether the hyphens of labels such as "Day-7" could as well be minus signs."""
    texts = [fold(label).replace("−", "-") for label in labels]
    # Nobody writes −0.
    is_zero = any(re.search(r"-0+\b", text) for text in texts)
    return _without_joining_hyphens(labels) != texts and not is_zero


def time_axis(labels: Sequence[str], with_baseline: bool) -> list[float]:
    """Return the positions at which to draw the baseline and the visits.

    Visits whose times are unknown are evenly spaced.
    """
    times = times_of(labels)
    if times is None:
        times = _in_days(labels)
    if times and with_baseline:
        is_date = _ISO_DATE.fullmatch(labels[0])
        times = [times[0] - (times[-1] - times[0]) / len(times) if is_date else 0, *times]
    if times and all(a < b for a, b in itertools.pairwise([-math.inf, *times])):
        return times
    return list(range(len(labels) + with_baseline))


def _in_days(labels: Sequence[str]) -> list[float] | None:
    """Convert labels such as "Day 3" and "Week 2" to days, if each has one number and a unit."""
    times = []
    for text in _without_joining_hyphens(labels):
        numbers = _NUMBER.findall(text)
        lengths = [days for unit, days in _DAYS.items() if unit in text]
        if len(numbers) != 1 or not lengths:
            return None
        times.append(float(numbers[0]) * lengths[0])
    return times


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
    times = times_of(labels)
    starts = [names for names in _STARTS if any(fold(label) in names for label in labels)]
    if times is None or len(starts) > 1 or may_be_negative(labels):
        raise unknown_order(labels)
    return times


def unknown_order(labels: Iterable[object]) -> InputError:
    return InputError(
        f"The order of the visits {listed(labels)} cannot be told from their names. Give ",
        Option("visit_order"),
        ".",
    )
