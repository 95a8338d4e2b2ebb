"""This module checks the factors that a scenario varies, and crosses their levels."""

import itertools
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nonignorable.errors import InputError
from nonignorable.names import refuse_taken
from nonignorable.studies.factors import columns_of, level_text
from nonignorable.studies.limits import check_size
from nonignorable.studies.ppma.design import RESERVED_COLUMNS, Design

#: No factor may be named after a column of the rows, measures, tables or comparison.
_RESERVED = RESERVED_COLUMNS | {
    *("table", "measure", "value", "mcse", "dominated", "used", "failed", "artefact", "other"),
    *("bias", "rmse", "ciw", "coverage", "noncoverage", "rejection", "reference", "study", "mse"),
    *("published", "reproduced", "z", "replications", "verdict", "note", "difference", "listed"),
    *("calibrated", "calibrated_by", "as_printed", "as_printed_z"),
}


def check_factors(scenarios: Mapping[str, Mapping[str, Any]]) -> None:
    """Refuse factors whose names or levels could not be columns and paths."""
    kinds: dict[str, set[type]] = {}
    for name, scenario in scenarios.items():
        where = f"ppma.scenarios.{name}.vary"
        vary = scenario.get("vary", {})
        refuse_taken(where, vary, [])
        check_size(where, math.prod(map(len, vary.values())))
        for factor, levels in vary.items():
            if factor in _RESERVED:
                advice = "Use ppma.sample_sizes." if factor == "n" else "Choose another."
                raise InputError(f"{where}.{factor}: that name is a column already. {advice}")
            if factor in scenario.get("options", {}):
                raise InputError(f"{where}.{factor} is also among the options. Keep one of them.")
            texts = [level_text(level).lower() for level in levels]
            if len(set(texts)) < len(texts):
                raise InputError(f"{where}.{factor} has a level twice.")
            if odd := [text for text in texts if not re.fullmatch(r"[a-z0-9_.+-]{1,40}", text)]:
                raise InputError(
                    f"{where}.{factor}: {odd[0]!r} cannot be part of a path. A level is a number, "
                    "or up to 40 letters, digits and the signs _ . + -."
                )
            own = kinds.setdefault(factor, set())
            own.update(type(columns_of({factor: level})[factor]) for level in levels)
            if len(own) > 1:
                raise InputError(f"{where}.{factor}: a factor has numbers or words, but not both.")


def crossed(design: Design, vary: Mapping[str, list[Any]]) -> list[Design]:
    """Give the design at each combination of levels, with the last factor changing fastest."""
    if not vary:
        return [design]
    combinations = (dict(zip(vary, own, strict=True)) for own in itertools.product(*vary.values()))
    return [replace(design, code=(design.code or {}) | {"levels": own}) for own in combinations]


def folder_of(design: Design) -> str:
    """Spell a scenario and its levels as a shard's path does, such as "sweep/rho-0.3/rate-0.2"."""
    levels = (f"{factor}-{level_text(level)}" for factor, level in design.levels.items())
    return "/".join([design.scenario, *levels])
