"""Putting visits in the order of time."""

import re
from collections.abc import Sequence

from nonignorable.errors import InputError
from nonignorable.names import fold, listed

#: The times of visits that have a name and no number. A baseline comes after day −1.
_NAMED = dict.fromkeys(["baseline", "base", "bl", "pre", "randomisation", "randomization"], -1e-9)
_NAMED["screening"] = float("-inf")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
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
            times.append(float("".join(date.groups()[:3])))
        elif numbers := list(_NUMBER.finditer(text)):
            last = numbers[-1]
            stems.add(re.sub(r"[\s-]|s\b", "", text[: last.start()] + "#" + text[last.end() :]))
            times.append(float(last[0]))
        else:
            return None
    return times if len(stems) <= 1 else None


def is_before_treatment(label: str) -> bool:
    times = times_of([label])
    return "baseline" in fold(label) or (times is not None and times[0] <= 0)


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
