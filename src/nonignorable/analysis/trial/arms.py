"""This module finds a trial's arms by name."""

import re

from nonignorable.analysis.columns.cells import canonical
from nonignorable.errors import InputError
from nonignorable.messages import Message, Option
from nonignorable.names import fold, listed

#: A name that is a control's and nothing else, and then one that begins like a control's.
_CONTROLS = (
    re.compile(
        r"(placebo|pbo|control|sham|vehicle|wait.?list( control)?|waiting list|tau|soc"
        r"|(usual|standard( of)?) care|treatment as usual)( (arm|group))?"
    ),
    re.compile(r"(matching )?(placebo|pbo|sham|vehicle)\b[^+/]*"),
)


def arm_index(arm_names: list[str], name: object) -> int:
    """Find an arm by its exact name or, failing that, in another letter case."""
    for names, wanted in (
        (arm_names, str(name)),
        (list(map(canonical, arm_names)), canonical(name)),
    ):
        if names.count(wanted) == 1:
            return names.index(wanted)
    raise InputError(f"There is no arm {name!r}. The arms are {listed(arm_names)}.")


def reference_arm(arm_names: list[str], name: object, notes: list[str]) -> int | None:
    """Find the arm named, the only arm, or the only one with a control's name; otherwise None."""
    if name is not None:
        return arm_index(arm_names, name)
    if len(arm_names) == 1:
        return 0
    matches = ([arm for arm in arm_names if pattern.fullmatch(fold(arm))] for pattern in _CONTROLS)
    found = next(filter(None, matches), [])
    if len(found) != 1:
        return None
    notes.append(f"By its name, {found[0]} is taken as the reference arm.")
    return arm_names.index(found[0])


def unknown_reference(arm_names: list[str], needs_it: str) -> str:
    return Message(
        f"{needs_it} which arm is the control, and the names {listed(arm_names)} do not say. Give ",
        Option("reference"),
        ".",
    )
