"""Recreating the data set behind a row of either study."""

import contextlib
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nonignorable.errors import InputError
from nonignorable.pipeline.config import grids_of, narrowed, settings_of
from nonignorable.pipeline.own_files import working_folder_of
from nonignorable.studies.factors import chosen_levels
from nonignorable.studies.ppl.generate import draw_trials
from nonignorable.studies.ppl.study import PPL
from nonignorable.studies.ppl.truths import Truth, truth_at, vary_of
from nonignorable.studies.ppma.samples import check_sampler, draw_samples
from nonignorable.studies.ppma.scenarios import Entry, choose
from nonignorable.studies.ppma.study import PPMA
from nonignorable.studies.user_code import keeping_global_generators


def simulate_sample(
    design: str,
    n: int,
    replicate: int,
    seed: int | None = None,
    results_dir: str | os.PathLike[str] | None = None,
    **levels: Any,
) -> pd.DataFrame:
    """Recreate the simulated data set of one replicate of either study.

    Parameters
    ----------
    design : str
        A design such as "2B", or a truth such as "MM1". If a scenario and a truth share a name,
        write the truth as in its shards' paths: "truth-mine".
    n, replicate : int
        As in the shards. Replicates are numbered from 0.
    seed : int, optional
        By default, that of the settings.
    results_dir : str or path, optional
        A run whose settings to use. By default, those of a run started in the current folder.
    **levels
        For a scenario or truth that varies its factors, the level of each.

    Returns
    -------
    DataFrame
        For a design, a row per unit: ``y``, NaN where missing; the proxy ``x``, NaN if too few
        units respond to fit it; the columns that the proxy was made from; and any further ones of
        the scenario. For a truth, a row per subject: ``arm``, 1 or 2, and ``y1``, ``y2`` and so on,
        NaN after the subject left.
    """
    if results_dir and not Path(results_dir, "settings.yaml").is_file():
        raise InputError(f"There is no settings.yaml in {results_dir}.")
    if replicate < 0:
        raise InputError("Replicates are numbered from 0.")
    settings = settings_of(Path(results_dir) if results_dir else None)
    folder = (
        working_folder_of(settings, Path(results_dir))
        if results_dir
        else contextlib.nullcontext(settings)
    )
    with keeping_global_generators(), folder as usable:
        return _sample(usable, design, n, replicate, seed, levels)


def _sample(
    settings: dict[str, Any],
    design: str,
    n: int,
    replicate: int,
    seed: int | None,
    levels: dict[str, Any],
) -> pd.DataFrame:
    # Narrowing refuses an impossible n.
    grids = grids_of(narrowed(settings, str(n), None, None))
    where = int(n), settings["seed"] if seed is None else int(seed), int(replicate)
    scenarios = {entry.design.scenario.lower() for entry in grids[PPMA.name].catalogue.values()}
    for name, truth in grids[PPL.name].truths.items():
        if design.lower() in {name.lower(), f"truth-{name.lower()}"} - scenarios:
            return trial_of(
                name, truth_at(truth, chosen_levels(name, vary_of(truth), levels)), *where
            )
    return sample_of(grids[PPMA.name].catalogue, design, levels, *where)


def sample_of(
    catalogue: dict[str, Entry],
    name: str,
    levels: dict[str, Any],
    n: int,
    seed: int,
    replicate: int,
) -> pd.DataFrame:
    """Simulate one replicate of the named design, at these levels of its factors."""
    entry, *others = choose(catalogue, [name])
    if others:
        raise InputError(f"Scenario {name} has several designs, such as {entry.design.name}.")
    design = entry.design.at(chosen_levels(name, entry.vary, levels))
    check_sampler(design, n)
    (data,) = draw_samples(design, n, seed, range(replicate, replicate + 1))
    names = entry.design.proxy_terms or [f"z{k + 1}" for k in range(data.z.shape[2])]
    frame = pd.DataFrame({"y": data.y[0], "x": data.x[0]})
    frame = frame.join(pd.DataFrame(data.z[0], columns=names), rsuffix="_covariate")
    for key, values in data.extras[0].items():
        columns = values.reshape(n, -1)
        names = [key] if values.ndim == 1 else [f"{key}{k + 1}" for k in range(columns.shape[1])]
        frame = frame.join(pd.DataFrame(columns, columns=names), rsuffix="_extra")
    return frame


def trial_of(name: str, truth: Truth, n: int, seed: int, replicate: int) -> pd.DataFrame:
    (trial,) = draw_trials(name, truth, n, seed, range(replicate, replicate + 1))
    frame = pd.DataFrame(np.vstack(trial.arms)).rename(columns=lambda visit: f"y{visit + 1}")
    frame.insert(0, "arm", np.repeat([1, 2], list(map(len, trial.arms))))
    return frame
