"""Comparing two runs of the pipeline, measure by measure."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import fisher_exact, norm

from nonignorable.comparison.check import FAR_OFF, too_many
from nonignorable.comparison.compare import Z_LIMIT
from nonignorable.errors import InputError
from nonignorable.studies.factors import LEVELS
from nonignorable.studies.replicates import STUDIES, has_shards, load_replicates
from nonignorable.studies.study import Study


class Difference(NamedTuple):
    """The differences between two runs, in numbers and in words."""

    #: A row per measure that both runs have: study, the keys, measure, value, other, z.
    numbers: pd.DataFrame
    sentences: list[str]
    agree: bool


def compare_runs(folder: Path, other: Path) -> Difference:
    """Compare every study that both results folders have."""
    for path in (folder, other):
        if not any(has_shards(path, name) for name in STUDIES):
            raise InputError(f"There is no shard under {path / 'shards'}.")
    parts, sentences = [], []
    for name, study in STUDIES.items():
        if all(present := [has_shards(path, name) for path in (folder, other)]):
            parts.append(_compare(study, *(_rows_of(path, study) for path in (folder, other))))
            sentences += parts[-1].sentences
        elif any(present):
            sentences.append(f"{name}: only {folder if present[0] else other} has this study.")
    if all(part.numbers.empty for part in parts):
        raise InputError(f"{folder} and {other} have no cell in common.")
    numbers = pd.concat(part.numbers for part in parts)
    last = ["measure", "value", "other", "z"]
    keys = numbers.drop(columns=last).fillna("")
    agree = all(part.agree for part in parts)
    sentences.append("The runs agree." if agree else "The runs disagree.")
    return Difference(pd.concat([keys, numbers[last]], axis=1), sentences, agree)


def _rows_of(folder: Path, study: Study) -> pd.DataFrame:
    rows = load_replicates(folder, study.name)
    study = study.keyed_like(rows)
    if len(twice := rows[rows.duplicated([*study.cell, "replicate"])]):
        cell = ", ".join(
            f"{key} {value}" for key, value in twice[study.cell].iloc[0].dropna().items()
        )
        raise InputError(
            f"{folder} mixes runs: it has {cell} under two seeds or designs. Run its whole grid "
            "again, or remove the older shards."
        )
    return rows.drop(columns="generator", errors="ignore")


def _compare(study: Study, rows: pd.DataFrame, others: pd.DataFrame) -> Difference:
    if LEVELS in rows or LEVELS in others:
        rows, others = (
            r.assign(**{LEVELS: r.get(LEVELS)}).fillna({LEVELS: ""}) for r in (rows, others)
        )
    study = study.keyed_like(rows)
    keys = list(study.keys)
    ours = study.measure_all(rows)
    theirs = study.measure_all(others)
    both = ours.merge(theirs, on=keys, suffixes=("", "_other"))
    gap = both["value"] - both["value_other"]
    error = (both["mcse"] ** 2 + both["mcse_other"] ** 2) ** 0.5
    # On another processor, rounding alone would otherwise look like a difference.
    is_same = (gap == 0) | (gap.abs() < 1e-6 * error)
    is_paired = set(rows["seed"]) == set(others["seed"])
    if is_paired:
        error = pd.Series(
            map(_paired_error, both["influence"], both["influence_other"]), both.index, float
        )
    z = (gap / error.mask(error < 1e-9 * gap.abs(), 0)).mask(is_same, 0.0)
    numbers = both[[*keys, "value"]].assign(other=both["value_other"], z=z)
    numbers.insert(0, "study", study.name)

    misses = (z.abs() > Z_LIMIT).sum()
    far_off = (z.abs() > FAR_OFF).sum()
    lost = ((both["used"] == 0) != (both["used_other"] == 0)).sum()
    text = (
        f"{study.name}: {_sameness(study, rows, others)} Of {z.count():,} measures with a "
        f"{'paired ' * is_paired}z, {misses:,} have |z| > {Z_LIMIT} and {far_off:,} have "
        f"|z| > {FAR_OFF}."
    )
    if lost:
        text += f" For {lost:,} more, every fit failed in one run."
    if alone := len(ours) + len(theirs) - 2 * len(both):
        text += f" {alone:,} measures that only one run has are left out."
    failures = _failures(study, both)
    agree = failures.agree and not (far_off or lost or too_many(misses, z.count()))
    return Difference(pd.concat([numbers, failures.numbers]), [text, *failures.sentences], agree)


def _paired_error(ours: Any, theirs: Any) -> float:
    """Give the error of a difference between runs, from each one's replicates and influences."""
    if not (ours and theirs):
        return np.nan
    replicates, place = np.unique(np.r_[ours[0], theirs[0]], return_inverse=True)
    differences = np.bincount(place, np.r_[ours[1], -theirs[1]])
    return float(differences @ differences * len(replicates) / max(len(replicates) - 1, 1)) ** 0.5


def _failures(study: Study, both: pd.DataFrame) -> Difference:
    """Compare the shares of fits that failed, in each cell and in each method's cells together."""
    counts = ["failed", "used", "failed_other", "used_other"]
    method = study.cell[-1]
    cells = both.drop_duplicates([*study.cell, *counts])
    # A measure whose counts are not its cell's is a user's criterion, which fails on its own.
    of_criteria = cells["measure"] + " of " + cells[method]
    cells = cells.assign(**{method: cells[method].mask(cells.duplicated(study.cell), of_criteria)})
    totals = cells.groupby(study.cell[-1], sort=False)[counts].sum()
    has_several = cells.groupby(study.cell[-1]).size() > 1
    cells, totals = (part[part["failed"] + part["failed_other"] > 0] for part in (cells, totals))
    tables = [*cells[counts].to_numpy(), *totals[has_several[totals.index]].to_numpy()]
    # All these tests together raise a false alarm no more often than one z does.
    level = 2 * norm.sf(Z_LIMIT) / max(len(tables), 1)
    agree = all(fisher_exact(table.reshape(2, 2)).pvalue >= level for table in tables)
    sentences = [
        f"{method} failed on {failed:,} of {failed + used:,} fits in the first run, and on "
        f"{other:,} of {other + other_used:,} in the second."
        for method, failed, used, other, other_used in totals.itertuples()
    ]
    if not agree:
        sentences.append("The failures differ by more than chance.")
    fits, other_fits = (cells[f"failed{side}"] + cells[f"used{side}"] for side in ("", "_other"))
    pooled = (cells["failed"] + cells["failed_other"]) / (fits + other_fits)
    value = cells["failed"] / fits
    other = cells["failed_other"] / other_fits
    z = (value - other) / (pooled * (1 - pooled) * (1 / fits + 1 / other_fits)) ** 0.5
    numbers = cells[list(study.keys)].assign(measure="failed", value=value, other=other, z=z)
    return Difference(numbers.assign(study=study.name), sentences, agree)


def _sameness(study: Study, rows: pd.DataFrame, others: pd.DataFrame) -> str:
    keys = [*study.cell, "replicate"]
    both = rows.merge(others, on=keys, suffixes=("", "_other"))
    changed = pd.Series(False, both.index)
    for name in rows.columns.intersection(others.columns).difference(keys):
        ours, theirs = both[name], both[f"{name}_other"]
        changed |= (ours != theirs) & (ours.notna() | theirs.notna())
    if changed.any():
        return f"{changed.sum():,} of the {len(both):,} rows in common differ."
    if len(both) == len(rows) == len(others):
        return f"all {len(both):,} rows are identical."
    return f"the {len(both):,} rows in common are identical."
