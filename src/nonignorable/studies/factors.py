"""The factors that a user's scenario or truth varies, and the limits of a study's grid.

Each factor is a column of the rows, and a further column names a cell's combination of levels.
"""

import itertools
import math
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from nonignorable.errors import InputError
from nonignorable.names import refuse_taken

if TYPE_CHECKING:
    import pandas as pd

MOST_SHARDS = 10_000
#: Data sets with more rows than this in all are not held in memory, but drawn for each shard.
MOST_SHARED_ROWS = 5_000_000
#: The column with text such as "rho=0.3, rate=0.2". Only the rows of a varied scenario have it.
LEVELS = "levels"
Level = bool | int | float | str
#: No factor may be named after a column of the measures, the tables or the comparison.
_RESERVED = {
    *("table", "measure", "value", "mcse", "dominated", "used", "failed", "artefact", "other"),
    *("bias", "rmse", "ciw", "coverage", "noncoverage", "rejection", "reference", "study", "mse"),
    *("published", "reproduced", "z", "replications", "verdict", "note", "difference", "listed"),
    *("calibrated", "calibrated_by", "as_printed", "as_printed_z", "influence"),
    *("n", "seed", "se", LEVELS),
}


def check_size(where: str, shards: int) -> None:
    if shards > MOST_SHARDS:
        raise InputError(
            f"{where} asks for {shards:,} shards or more, and a study may have {MOST_SHARDS:,}. "
            "Give fewer levels, or split the study over several results_dir."
        )


def level_text(level: Level) -> str:
    """Spell a level as paths and tables do."""
    if isinstance(level, bool):
        return str(level).lower()
    return level if isinstance(level, str) else repr(level).removesuffix(".0")


def label_of(levels: Mapping[str, Level]) -> str:
    return ", ".join(f"{name}={level_text(level)}" for name, level in levels.items())


def columns_of(levels: Mapping[str, Level]) -> dict[str, float | str]:
    """Give the values that each row of a cell has for its levels."""
    values = {
        name: level_text(level) if isinstance(level, bool | str) else float(level)
        for name, level in levels.items()
    }
    return {LEVELS: label_of(levels), **values} if levels else {}


def levels_in(label: str) -> dict[str, str]:
    """Undo `label_of`, which is safe because no name or level holds a comma or an equals sign."""
    return dict(pair.split("=") for pair in label.split(", ") if pair)


def factors_in(frame: "pd.DataFrame") -> list[str]:
    labels = frame[LEVELS].dropna().unique() if LEVELS in frame else []
    return list(dict.fromkeys(name for label in labels for name in levels_in(label)))


def with_factors(frame: "pd.DataFrame", source: "pd.DataFrame") -> "pd.DataFrame":
    """Add to `frame` the column of each factor, with the values that `source` has."""
    if not (factors := factors_in(source)):
        return frame
    return frame.merge(source[[LEVELS, *factors]].drop_duplicates(LEVELS), how="left", on=LEVELS)


def check_factors(
    section: str, entries: Mapping[str, Any], is_column: Callable[[str], Any]
) -> None:
    """Refuse factors whose names or levels could not be columns and paths."""
    kinds: dict[str, set[type]] = {}
    for name, scenario in entries.items():
        where = f"{section}.{name}.vary"
        vary = scenario.get("vary", {})
        refuse_taken(where, vary, [])
        check_size(where, math.prod(map(len, vary.values())))
        for factor, levels in vary.items():
            if factor in _RESERVED or is_column(factor):
                advice = (
                    f"Use {section.partition('.')[0]}.sample_sizes."
                    if factor == "n"
                    else "Choose another."
                )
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
            seen_kinds = kinds.setdefault(factor, set())
            seen_kinds.update(type(columns_of({factor: level})[factor]) for level in levels)
            if len(seen_kinds) > 1:
                raise InputError(f"{where}.{factor}: a factor has numbers or words, but not both.")


def combinations(vary: Mapping[str, list[Level]]) -> list[dict[str, Level]]:
    """Cross the factors' levels, with the last factor changing fastest."""
    return [dict(zip(vary, levels, strict=True)) for levels in itertools.product(*vary.values())]


def chosen_levels(
    name: str, vary: Mapping[str, list[Level]], given: Mapping[str, Any]
) -> dict[str, Level]:
    """Find the combination that was given, whether from the settings or from a row of results."""
    texts = {key: level_text(np.asarray(level).item()) for key, level in given.items()}
    for levels in combinations(vary):
        if levels_in(label_of(levels)) == texts:
            return levels
    factors = (f"{key} ({', '.join(map(level_text, values))})" for key, values in vary.items())
    raise InputError(f"Give one level of each factor of {name}: {', '.join(factors) or 'none'}.")


def folder_of(name: str, levels: Mapping[str, Level]) -> str:
    """Spell a name and its levels as a shard's path does, such as "sweep/rho-0.3/rate-0.2"."""
    return "/".join([name, *(f"{key}-{level_text(level)}" for key, level in levels.items())])


def stream_name(name: str, levels: Mapping[str, Level]) -> str:
    """Give the name with any levels, by which random streams are keyed."""
    return f"{name} {label_of(dict(sorted(levels.items())))}".rstrip()


def by_levels(
    rows: "pd.DataFrame", measure: Callable[["pd.DataFrame"], "pd.DataFrame"]
) -> "pd.DataFrame":
    """Measure the rows of each combination of levels, in their order, and add the factors."""
    import pandas as pd

    if LEVELS not in rows:
        return measure(rows)
    groups = rows.groupby(rows[LEVELS].fillna("").to_numpy(), sort=False)
    found = [measure(group).assign(**{LEVELS: label}) for label, group in groups]
    return with_factors(pd.concat(found, ignore_index=True), rows)
