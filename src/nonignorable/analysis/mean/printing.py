"""This module prints a sensitivity analysis of a mean or a proportion as plain text."""

import math
from collections.abc import Sequence
from itertools import compress

from nonignorable.analysis import text
from nonignorable.analysis.mean.assess import Analysis, MeanRow, Request
from nonignorable.analysis.mean.contrasts import Contrast
from nonignorable.analysis.mean.sample import Sample
from nonignorable.estimators.mean.model import ProxyModel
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
    request: Request,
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
        lines = [_table(part, request, sample.is_binary)]
        if part.sample.group is not None:
            counts = _counts(part.sample, part.model) + own_df(part.sample)
            lines.insert(0, f"{part.sample.group_title}: {counts}")
        if sample.is_binary and part.sample.missing.any():
            least, most = map(
                text.formatter_for(r.se for r in part.rows if request.shows(r)),
                part.sample.worst_cases,
            )
            lines.append(
                f"Worst cases: {least} if no nonrespondent has the event, {most} if all do"
            )
        parts += ["\n".join(lines), _conclusion(part, request)]
    for contrast in contrasts:
        title = f"Difference, {contrast.name}{own_df(contrast.sample)}"
        table = _table(contrast, request, sample.is_binary)
        parts += [f"{title}\n{table}", _conclusion(contrast, request)]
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


def _table(part: Analysis | Contrast, request: Request, is_binary: bool) -> str:
    rows = list(filter(request.shows, part.rows))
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
    hidden = {"lambda", "inadmissible"} if request.is_brief else set()
    hidden |= set(header[7:-1]) if isinstance(part, Contrast) else set()
    shown = [name not in hidden for name in header]
    return aligned([*compress(header, shown)], [[*compress(line, shown)] for line in cells])


def _conclusion(part: Analysis | Contrast, request: Request) -> str:
    """Give the range of the recommended estimates, and the tipping points."""
    best = [row for row in part.rows if row.recommended] if request.is_brief else []
    lines, tipping = [], part.tipping
    if best and any(row.estimate != part.rows[0].estimate for row in best):
        rounded = text.formatter_for(row.se for row in part.rows if request.shows(row))
        first, last = (
            f"{rounded(row.estimate)} at φ = {row.phi:.3g}, {_assumed(row, part.sample)}"
            for row in (best[0], best[-1])
        )
        span = f"runs from {first}, to {last}" if len(best) > 1 else f"is {first}"
        lines.append(text.wrapped(f"The estimate {span}."))
    if request.is_brief:
        method = "tilt" if "tilt" in tipping else "ml"
        tipping = {method: tipping[method]} if tipping else {}
    if found := [f"{m} " + ("never" if math.isnan(p) else f"{p:.2f}") for m, p in tipping.items()]:
        start = f"The least φ at which the interval includes {request.threshold:.12g}"
        lines.append(f"{start}: {', '.join(found)}")
    return "\n".join(lines)


def _assumed(row: MeanRow, sample: Sample) -> str:
    outcome = "the tendency to the event" if sample.is_binary else sample.outcome_name
    causes = {0.0: "the covariates alone", 1.0: f"{outcome} alone"}
    return f"where response depends on {causes.get(row.phi, f'the covariates and {outcome}')}"
