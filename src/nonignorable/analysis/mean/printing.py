"""This module prints a sensitivity analysis of a mean or a proportion as plain text."""

import math
from collections.abc import Sequence

from nonignorable.analysis import text
from nonignorable.analysis.mean.assess import Analysis, MeanRow
from nonignorable.analysis.mean.contrasts import Contrast
from nonignorable.analysis.mean.model import ProxyModel
from nonignorable.analysis.mean.sample import Sample
from nonignorable.presentation.typeset import aligned

_LATENT = (
    "At φ = 1, response depends on a continuous tendency that lies behind the event. That is not "
    "a worst case: if it depends on the event itself, the bias can be larger."
)


def describe(
    sample: Sample,
    model: ProxyModel | None,
    analyses: Sequence[Analysis],
    contrasts: Sequence[Contrast],
    threshold: float | None,
    level: float,
) -> list[str]:
    """Return the paragraphs of the printed result."""
    heading = [
        f"{sample.estimand}, {100 * level:g}% intervals: {_counts(sample, model)}",
        text.wrapped(", ".join(sample.terms), "Covariates: "),
    ]
    df = sample.respondents_design.df
    if sample.design_summary:
        heading.append(
            text.wrapped(f"{sample.design_summary}; {df:,} degrees of freedom", "Design: ")
        )
    parts = ["\n".join(heading)]

    def own_df(part: Sample) -> str:
        own = df if part.missing.all() else part.respondents_design.df
        return f"; {own:,} degrees of freedom" if sample.design_summary and own != df else ""

    for part in analyses:
        lines = [_table(part.rows, sample.is_binary)]
        if part.sample.group is not None:
            counts = _counts(part.sample, part.model) + own_df(part.sample)
            lines.insert(0, f"{part.sample.group_title}: {counts}")
        if sample.is_binary and part.sample.missing.any():
            least, most = map(text.formatter_for(r.se for r in part.rows), part.sample.worst_cases)
            lines.append(
                f"Worst cases: {least} if no nonrespondent has the event, {most} if all do"
            )
        parts += ["\n".join(lines), _tipping_points(part.tipping, threshold)]
    for contrast in contrasts:
        title = f"Difference, {contrast.name}{own_df(contrast.sample)}"
        table = _table(contrast.rows, sample.is_binary, measures=False)
        parts += [f"{title}\n{table}", _tipping_points(contrast.tipping, threshold)]
    if sample.is_binary and model is not None:
        parts.append(text.wrapped(_LATENT))
    return parts


def _counts(sample: Sample, model: ProxyModel | None) -> str:
    counts = f"{(~sample.missing).sum():,} respondents"
    if model is None or not model.in_population:
        counts += f", {sample.missing.sum():,} missing"
    if model is not None:
        counts += f"; proxy correlation {float(model.proxy.correlation):.3f}"
    return counts


def _table(rows: Sequence[MeanRow], is_binary: bool, measures: bool = True) -> str:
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
            text.marks({"unstable": row.unstable, "misfit": row.misfit}),
        ]
        for row in rows
    ]
    if not measures:
        header, *cells = ([*line[:7], line[-1]] for line in (header, *cells))
    return aligned(header, cells)


def _tipping_points(tipping: dict[str, float], threshold: float | None) -> str:
    found = [
        f"{method} " + ("never" if math.isnan(phi) else f"{phi:.2f}")
        for method, phi in tipping.items()
    ]
    start = f"The least φ at which the interval includes {threshold or 0:.12g}: "
    return start + ", ".join(found) if found else ""
