"""Putting visits in the order of time."""

import itertools
import math
import re
from collections.abc import Sequence

from nonignorable.errors import InputError
from nonignorable.names import fold, listed

#: The times of visits that have a name and no number. A baseline comes after day −1.
_NAMED = dict.fromkeys(["baseline", "base", "bl", "pre", "randomisation", "randomization"], -1e-9)
_NAMED["screening"] = float("-inf")
#: The hyphen of a range, as in "weeks 1-4", is no minus sign.
_NUMBER = re.compile(r"(?:(?<!\d)-)?\d+(?:\.\d+)?")
_SINCE_BASELINE = re.compile(r"from|post|after|since|chg|change|diff")
_DAYS = {"hour": 1 / 24, "day": 1.0, "week": 7.0, "month": 30.44, "year": 365.25}
_ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)( 00:00:00)?")


def times_of(labels: Sequence[str]) -> list[float] | None:
    """The number in each label, if the labels differ in nothing else."""
    texts = [fold(label) for label in labels]
    # A hyphen that joins every label to its number, as in "week-2", is no minus sign.
    if all(re.search(r"\w-\d", text) for text in texts if text not in _NAMED):
        texts = [re.sub(r"(?<=[^\W\d])-(?=\d)", " ", text) for text in texts]
    stems, times = set(), []
    for text in texts:
        if text in _NAMED:
            times.append(_NAMED[text])
        elif date := _ISO_DATE.fullmatch(text):
            stems.add("date")
            times.append(365.25 * int(date[1]) + 30.44 * int(date[2]) + 0.98 * int(date[3]))
        elif numbers := list(_NUMBER.finditer(text)):
            last = numbers[-1]
            stems.add(re.sub(r"[\s-]|s\b", "", text[: last.start()] + "#" + text[last.end() :]))
            times.append(float(last[0]))
        else:
            return None
    return times if len(stems) <= 1 else None


def time_axis(labels: Sequence[str], with_baseline: bool) -> list[float]:
    """Where to draw the visits, after the baseline's place. Unknown times are evenly spaced."""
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


def is_before_treatment(label: str, or_at_zero: bool = True) -> bool:
    """By its name or its time."""
    (time,) = times_of([label]) or [math.inf]
    named = "baseline" in fold(label) and not _SINCE_BASELINE.search(fold(label))
    return named or time < 0 or (time == 0 and or_at_zero)


def apparent_baseline(labels: Sequence[str]) -> str | None:
    """The last of the visits that open the trial before treatment."""
    return [None, *itertools.takewhile(is_before_treatment, labels)][-1]


def positions_in_time(labels: Sequence[str], order: Sequence[object] | None) -> list[float]:
    """A sortable time for each label. Labels with equal times are spellings of one visit."""
    if order is not None:
        places = {fold(label): place for place, label in enumerate(order)}
        if unlisted := [label for label in labels if fold(label) not in places]:
            raise InputError(
                f"The order of the visits leaves out {listed(unlisted)}. Add them, or leave out "
                "their rows with --where."
            )
        return [places[fold(label)] for label in labels]
    if (times := times_of(labels)) is None:
        raise InputError(
            f"The order of the visits {listed(labels)} cannot be told from their names. "
            "Give it with --order (in Python, visit_order)."
        )
    return times
