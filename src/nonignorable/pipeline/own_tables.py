"""The tables that a user lays out, and checking them before anything is simulated."""

from dataclasses import replace
from typing import Any

import pandas as pd

from nonignorable.errors import InputError
from nonignorable.pipeline.yaml_files import Config
from nonignorable.presentation.typeset import Table
from nonignorable.studies.layouts import TableLayout, lay_out, selected, tidy
from nonignorable.studies.replicates import STUDIES


def own_table(name: str, entry: Config, measures: pd.DataFrame) -> tuple[Table, pd.DataFrame]:
    """Lay out the entry of `tables` with this name, and give its numbers in long form too."""
    layout, numbers, keys = _selection(name, entry, measures)
    caption = layout.caption.strip() or name
    caption += "" if caption.endswith((".", "?", "!")) else "."
    long = numbers.sort_values([*layout.rows, *layout.columns])[[*keys, "value", "mcse"]]
    return lay_out(replace(layout, caption=caption), numbers), long


def check_tables(tables: Config, grids: dict[str, Any]) -> None:
    """Refuse any layout that does not suit the numbers which the run will have."""
    for name, entry in tables.items():
        planned = pd.DataFrame(grids[entry.get("study", "ppma")].numbers())
        if planned.empty:
            raise InputError(
                f"tables.{name}: the run leaves out its study, {entry.get('study', 'ppma')}."
            )
        for measure in entry["digits"] if isinstance(entry.get("digits"), dict) else ():
            if measure not in entry["measures"]:
                raise InputError(f"tables.{name}.digits: {measure} is not among its measures.")
        # Which further numbers a method returns is known only once it has run.
        further = [measure for measure in entry["measures"] if measure.startswith("mean_")]
        cells = planned[planned["measure"] == "bias"]
        _selection(name, entry, pd.concat([planned, *(cells.assign(measure=m) for m in further)]))


def _selection(
    name: str, entry: Config, measures: pd.DataFrame
) -> tuple[TableLayout, pd.DataFrame, list[str]]:
    layout = TableLayout(**{key: value for key, value in entry.items() if key != "study"})
    if "model" in measures:
        # Neither the real trial nor the counts of discarded data sets are a model's measures.
        measures = measures[(measures["n"] != "") & (measures["model"] != "")]
    numbers, keys = tidy(measures, STUDIES[entry.get("study", "ppma")].keys)
    try:
        return layout, selected(layout, numbers, keys), keys
    except InputError as error:
        raise InputError(f"tables.{name}: {error}") from None
