"""A sensitivity analysis of a mean or a proportion, as plain text."""

import math
from collections.abc import Sequence

from nonignorable.analysis import text
from nonignorable.analysis.mean.assess import Analysis, MeanRow
from nonignorable.analysis.mean.model import ProxyModel
from nonignorable.analysis.mean.sample import Sample
from nonignorable.typeset import aligned


def describe(
    sample: Sample,
    model: ProxyModel | None,
    analyses: Sequence[Analysis],
    threshold: float | None,
    level: float,
) -> list[str]:
    heading = [
        f"{sample.estimand}, {100 * level:g}% intervals: {_counts(sample, model)}",
        text.wrapped(", ".join(sample.terms), "Covariates: "),
    ]
    if sample.design_names:
        heading.append(text.wrapped(_design(sample), "Design: "))
    parts = ["\n".join(heading)]
    for part in analyses:
        table = _table(part.rows, sample.is_binary)
        if part.sample.group is not None:
            table = f"{part.sample.group_title}: {_counts(part.sample, part.model)}\n{table}"
        parts += [table, _tipping_points(part.tipping, threshold)]
    return parts


def _counts(sample: Sample, model: ProxyModel | None) -> str:
    counts = f"{(~sample.missing).sum():,} respondents"
    if model is None or not model.in_population:
        counts += f", {sample.missing.sum():,} missing"
    if model is not None:
        counts += f"; proxy correlation {float(model.proxy.correlation):.3f}"
    return counts


def _design(sample: Sample) -> str:
    names, (units, strata) = sample.design_names, sample.design.counts
    parts = {
        "weights": f"weighted by {names.get('weights')}",
        "cluster": f"{units:,} clusters ({names.get('cluster')})",
        "strata": f"{strata:,} strata ({names.get('strata')})",
    }
    given = ", ".join(part for role, part in parts.items() if role in names)
    return f"{given}; {sample.design.df:,} degrees of freedom"


def _table(rows: Sequence[MeanRow], is_binary: bool) -> str:
    rounded = text.formatter_for(row.se for row in rows)
    header = ["method", "lambda", "phi", "estimate", "se", "lower", "upper"]
    header += ["mubp" if is_binary else "smub", "fmi", "inadmissible", ""]
    cells = [
        [
            row.method,
            *map(text.general, (row.lam, row.phi)),
            *map(rounded, (row.estimate, row.se, row.lower, row.upper)),
            rounded(row.mubp) if is_binary else text.fixed(row.smub, 2),
            *(text.fixed(value, 2) for value in (row.fmi, row.inadmissible)),
            ", ".join(mark for mark in ("unstable", "misfit") if getattr(row, mark)),
        ]
        for row in rows
    ]
    return aligned(header, cells)


def _tipping_points(tipping: dict[str, float], threshold: float | None) -> str:
    found = [
        f"{method} " + ("never" if math.isnan(phi) else f"{phi:.2f}")
        for method, phi in tipping.items()
    ]
    start = f"The least φ at which the interval includes {threshold or 0:.12g}: "
    return start + ", ".join(found) if found else ""
