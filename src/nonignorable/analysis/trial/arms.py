"""Finding arms by name."""

import re

from nonignorable.errors import InputError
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
    for names, wanted in (
        (arm_names, str(name)),
        (list(map(fold, arm_names)), fold(name)),
    ):
        if wanted in names:
            return names.index(wanted)
    raise InputError(f"There is no arm {name!r}. The arms are {listed(arm_names)}.")


def reference_arm(arm_names: list[str], name: object) -> int | None:
    """The arm named, the only arm, or the only one with a control's name; otherwise None."""
    if name is not None:
        return arm_index(arm_names, name)
    for pattern in _CONTROLS:
        if found := [k for k, arm in enumerate(arm_names) if pattern.fullmatch(fold(arm))]:
            return found[0] if len(found) == 1 else None
    return 0 if len(arm_names) == 1 else None


def unknown_reference(arm_names: list[str], needs_it: str) -> str:
    return (
        f"{needs_it} which arm is the control, and the names {listed(arm_names)} do not say. "
        "Give --reference."
    )
