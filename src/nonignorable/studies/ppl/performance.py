"""Averaging the criteria over replicates, and counting how often each picks each model."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import pandas as pd

from nonignorable.errors import InputError
from nonignorable.estimators.arrays import Floats
from nonignorable.store.recipe import without_paths
from nonignorable.store.shards import Shard
from nonignorable.studies.factors import by_levels
from nonignorable.studies.measures import (
    MEASURED,
    SD,
    Measure,
    mean_of,
    proportion,
    standard_deviation,
)
from nonignorable.studies.ppl.design import (
    BOTH_DEFINITIONS,
    DICS,
    MODELS,
    STATUS,
    SUMMARIES,
    loss_table,
)
from nonignorable.studies.ppl.truths import levels_of

KEYS = ["table", "truth", "n", "model", "summary", "measure"]
_COLUMNS = [*KEYS, *MEASURED, "artefact"]
#: The column that names an artefact, and the prefix of the criteria with it. The simpler is first.
_EMULATIONS = [("rounding", "rounded_"), ("artefact", "as_printed_")]
Records = Iterator[tuple[Any, ...]]


def printed_p_d(model: str) -> str:
    """Name the definition of pD behind a model's rows of Table S.3."""
    return "plug_in" if model in ("SM0", "SM") else "variance"


def own_criteria(rows: pd.DataFrame) -> list[str]:
    return [name for name in _with_status(rows) if name in rows]


def summaries_in(rows: pd.DataFrame) -> list[str]:
    return [*SUMMARIES, *(name for name in _with_status(rows) if name not in rows)]


def _with_status(rows: pd.DataFrame) -> list[str]:
    return [name.removesuffix(STATUS) for name in rows.columns if name.endswith(STATUS)]


def frames_of_shards(shards: Iterable[Shard]) -> Iterator[pd.DataFrame]:
    """Join the shard of each of the user's criteria to that of its fits, as two more columns."""
    for _, same_fit in itertools.groupby(shards, _fit_of):
        fits, *others = sorted(
            same_fit, key=lambda shard: "criterion" in shard.header.recipe.settings
        )
        rows = fits.to_frame()
        for other in others:
            if _fits_behind(other) != _fits_behind(fits):
                names = " and ".join(shard.header.recipe.name for shard in (fits, other))
                raise InputError(
                    f"The shards {names} were made with different settings. Run both again, or "
                    "remove the older."
                )
            rows = rows.merge(other.to_frame(), how="outer")
        yield rows


def _fit_of(shard: Shard) -> Any:
    recipe = shard.header.recipe
    return recipe.cell, levels_of(recipe.settings.get("arms", []))


def _fits_behind(shard: Shard) -> Any:
    recipe = shard.header.recipe
    settings = without_paths(recipe.settings | {"criterion": None, "artefact": None})
    return recipe.seed, settings, shard.header.used.get("data")


def measure(
    table: str, rows: pd.DataFrame, options: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """Compute one table's measures, and again for each cell's emulated artefacts."""
    k = (options or {}).get("k", math.inf)
    return by_levels(rows, partial(_measure, table, k)).drop(columns="influence")


def _measure(table: str, k: float, rows: pd.DataFrame) -> pd.DataFrame:
    special = {"S.2": _example, "S.3": _dic, "picks": partial(_picks, k=k)}
    compute: Any = special.get(table, partial(_losses, k=k))
    records = [(table, *record, "") for record in compute(rows)]
    records += [(table, *record, "") for record in _redrawn(rows)] if table != "S.2" else []
    for column, prefix in _EMULATIONS if table not in ("S.2", "picks") else []:
        for artefact, cells in rows[rows[column] != ""].groupby(column):
            emulated = cells.filter(like=prefix)
            emulated.columns = emulated.columns.str.removeprefix(prefix)
            labels = cells[["truth", "n", "model", "replicate", "status"]]
            fits = labels.join(emulated).reindex(columns=cells.columns)
            found = (_printed_dic if table == "S.3" else _losses)(fits)
            records += [(table, *record, artefact) for record in found]
    measures = pd.DataFrame(records, columns=_COLUMNS)
    was_not_emulated = (measures["artefact"] != "") & measures["value"].isna()
    return measures[~was_not_emulated].reset_index(drop=True)


def measure_all(rows: pd.DataFrame) -> pd.DataFrame:
    """Compute the mean DIC and losses of every cell, by which two runs are compared."""
    return by_levels(rows, _measure_all)


def _measure_all(rows: pd.DataFrame) -> pd.DataFrame:
    records = [("S.3", *record, "") for record in _dic(rows)]
    for (truth, n), fits in rows.groupby(["truth", "n"]):
        records += [(loss_table(truth, n), *record, "") for record in _losses(fits, sds=False)]
    return pd.DataFrame(records, columns=_COLUMNS)


def _cells(rows: pd.DataFrame) -> Iterator[tuple[tuple[str, str, str], pd.DataFrame]]:
    for (truth, n, model), fits in rows.groupby(["truth", "n", "model"], sort=False):
        yield (truth, str(n), model), fits


def _measured(
    fits: pd.DataFrame, column: str, measure: Callable[[Floats], Measure] = mean_of
) -> tuple[Any, ...]:
    is_used = (fits.get(column + STATUS, fits["status"]) == "ok").to_numpy()
    values, replicates = (fits[name].to_numpy()[is_used] for name in (column, "replicate"))
    return measure(values).record(replicates, len(fits))


def _loss_of(fits: pd.DataFrame, summary: str, k: float) -> pd.DataFrame:
    """Give one summary's parts of the loss, under the names of their measures."""
    gof, complexity, loss = (
        fits[f"{part}_{summary.lower()}"] for part in ("gof", "complexity", "loss")
    )
    parts = {"gof": gof, "complexity": complexity, "c_inf": loss}
    parts |= {"c_k": complexity + k / (k + 1) * gof} if math.isfinite(k) else {}
    status = fits.get(summary + STATUS, fits["status"])
    return pd.DataFrame(parts | {"replicate": fits["replicate"], "status": status})


def _dic_parts(fits: pd.DataFrame, definition: str) -> Records:
    columns = {"p_d": f"p_d_{definition}", "deviance": "deviance", "dic": f"dic_{definition}"}
    return ((name, *_measured(fits, column)) for name, column in columns.items())


def _printed_dic(rows: pd.DataFrame) -> Records:
    for cell, fits in _cells(rows):
        yield from ((*cell, "", *part) for part in _dic_parts(fits, printed_p_d(cell[2])))


def _dic(rows: pd.DataFrame) -> Records:
    yield from _printed_dic(rows)
    for cell, fits in _cells(rows):
        for column in (*BOTH_DEFINITIONS, *own_criteria(rows)):
            yield *cell, "", column, *_measured(fits, column)
        used = fits.loc[fits["status"] == "ok", "replicate"]
        yield *cell, "", "least_ess", *Measure(fits["ess"].min()).record(used, len(fits))
        yield *cell, "", "greatest_r_hat", *Measure(fits["r_hat"].max()).record(used, len(fits))


def _losses(rows: pd.DataFrame, k: float = math.inf, sds: bool = True) -> Records:
    for summary in summaries_in(rows):
        for cell, fits in _cells(rows):
            parts = _loss_of(fits, summary, k)
            for name in parts.columns.drop(["replicate", "status"]):
                yield *cell, summary, name, *_measured(parts, name)
                if sds:
                    yield *cell, summary, name + SD, *_measured(parts, name, standard_deviation)


def _example(rows: pd.DataFrame) -> Records:
    for model, fits in rows.groupby("model", sort=False):
        for name, value, mcse, _, *counts in _dic_parts(fits, "plug_in"):
            # The trial is fitted five times, and one fit usually supplies half the variance. That
            # is no instability, so `dominated` is False.
            yield "growth-hormone", "", model, "", name, value, mcse, False, *counts


def _picks(rows: pd.DataFrame, k: float) -> Records:
    """Give the share of data sets in which each criterion is smallest for each model.

    A data set counts only if every candidate has the criterion there, and a tie is shared. A user's
    model has no plug-in pD, so it is no candidate for that DIC and has no row.
    """
    losses = {}
    for summary in summaries_in(rows):
        parts = _loss_of(rows, summary, k)
        losses[f"Loss {summary}"] = parts.get("c_k", parts["c_inf"]).where(parts["status"] == "ok")
    criteria = DICS | {name: name for name in (*losses, *own_criteria(rows))}
    rows = rows.assign(**losses)
    for (truth, n), setting in rows.groupby(["truth", "n"], sort=False):
        by_model = dict(list(setting.set_index("replicate").groupby("model", sort=False)))
        for criterion, column in criteria.items():
            values = pd.DataFrame(
                {
                    model: fits[column.format(printed_p_d(model))].where(
                        fits.get(column + STATUS, fits["status"]) == "ok"
                    )
                    for model, fits in by_model.items()
                    if model in MODELS or column != "dic_plug_in"
                }
            )
            usable = values.dropna()
            wins = usable.eq(usable.min(axis=1), axis=0)
            for model, won in wins.div(wins.sum(axis=1), axis=0).items():
                share = proportion(won.to_numpy()) if len(values.columns) > 1 else Measure()
                yield (
                    truth,
                    str(n),
                    model,
                    criterion,
                    "picked",
                    *share.record(usable.index, len(values)),
                )


def _redrawn(rows: pd.DataFrame) -> Records:
    """Count the data sets that were discarded, which happens only under the paper's truths."""
    for (truth, n), setting in rows.groupby(["truth", "n"], sort=False):
        redraws = setting.drop_duplicates("replicate")["redraws"]
        yield (
            truth,
            str(n),
            "",
            "",
            "redrawn",
            *Measure(redraws.sum()).record(redraws, len(redraws)),
        )
