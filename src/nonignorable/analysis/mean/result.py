"""The result of `sensitivity_of_mean`: its tables, its text and its completed copies."""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nonignorable.analysis import text
from nonignorable.analysis.checks import check_range, chosen
from nonignorable.analysis.mean.assess import Analysis, MeanRow, Request, is_misfit
from nonignorable.analysis.mean.sample import Sample, obstacle, recommended
from nonignorable.analysis.mean.subgroups import Contrast
from nonignorable.analysis.text import Printable
from nonignorable.errors import InputError, Option, UnstableResultWarning
from nonignorable.estimators.arrays import Floats
from nonignorable.estimators.mean.model import Bounds, ProxyModel
from nonignorable.estimators.ppma.normal import ml_second_mean
from nonignorable.presentation.typeset import aligned

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LATENT = (
    "At φ = 1, response depends on a continuous tendency that lies behind the event. That is not "
    "a worst case: if it depends on the event itself, the bias can be larger."
)


@dataclass(frozen=True, repr=False, eq=False)
class MeanResult(Printable):
    """The estimates of a mean or a proportion, by method and assumption.

    Printing it gives the same tables as the command `nonignorable mean`.
    """

    _notes: tuple[str, ...]
    confidence_level: float
    _request: Request
    _sample: Sample
    _model: ProxyModel | None
    #: There is one analysis of the whole sample, or one of each subgroup.
    _analyses: list[Analysis]
    _contrasts: list[Contrast]
    _data: pd.DataFrame

    @property
    def notes(self) -> tuple[str, ...]:
        """Return the notes on the analysis, such as that the proxy is weak."""
        return self._notes

    @property
    def rows(self) -> tuple[MeanRow, ...]:
        """Return a record for each subgroup, method and assumption, and then each contrast's.

        A record's fields are named as the main columns of `to_frame`, but lambda is `lam`.
        """
        return tuple(row for part in self._parts for row in part.rows)

    @property
    def threshold(self) -> float | None:
        """Return the value that the intervals were tested against, if one was given."""
        return self._request.threshold

    @property
    def tipping_phi(self) -> dict[Any, float]:
        """Return the least φ at which the interval includes `threshold`, or NaN if it never does.

        The keys are methods or, with subgroups, pairs of a group and a method.
        """
        return {
            method if analysis.sample.group is None else (analysis.sample.group, method): phi
            for analysis in self._parts
            for method, phi in analysis.tipping.items()
        }

    @property
    def respondents(self) -> int:
        """Return the number of rows with an observed outcome."""
        return len(self._sample.outcome) - self.nonrespondents

    @property
    def nonrespondents(self) -> int:
        """Return the number of rows with a missing outcome."""
        return int(self._sample.missing.sum())

    @property
    def df(self) -> int:
        """Return the design's degrees of freedom: clusters less strata, or replicates less 1."""
        return self._sample.design.df

    @property
    def proxy_correlation(self) -> float:
        """Return the respondents' correlation of proxy and outcome, biserial for a proportion."""
        return _correlation(self._model)

    def to_frame(self) -> pd.DataFrame:
        """Return the rows as a table, with their counts and the names of what was analysed.

        The main columns are method, lambda, phi, estimate, se, lower, upper, smub, fmi,
        inadmissible, unstable, misfit and recommended. With subgroups, the first is group.
        """
        frame = pd.concat(map(self._frame_of, self._parts), ignore_index=True)
        if self._sample.is_binary:
            frame["event"] = self._sample.event
        return frame

    def completed(
        self, method: str | None = None, *, phi: float, count: int = 20
    ) -> list[pd.DataFrame]:
        """Return `count` copies of the data, each with the missing outcomes imputed under `phi`.

        `method` is "bayes", "spline" or "tilt". By default it is the recommended one, or "bayes"
        for a proportion. A transformed outcome gets a column of its own. A subgroup is imputed
        by its own model or, if it has none, by the whole sample's.

        A continuous outcome is filled in with values that respondents have, so it keeps its shape
        and range. Each copy's mean is the one that the method drew.
        """
        check_range("φ", phi, 0, 1)
        if method is None:
            method = "bayes" if self._sample.is_binary else recommended(self._sample, phi)
        (method,) = chosen("method of imputation", method, ("bayes", "spline", "tilt"))
        check_range("The number of imputations", count, 1, 1000)
        if self._model is None or self._model.in_population:
            raise InputError("No outcome is missing, so there is nothing to impute.")
        if fault := obstacle(method, self._sample, [phi]):
            raise InputError(f"The method {fault}")
        models = [
            (part.model, part.sample)
            for part in self._analyses
            if part.model and not obstacle(method, part.sample, [phi])
        ]
        if sum(sample.missing.sum() for _, sample in models) < self.nonrespondents:
            models.insert(0, (self._model, self._sample))
        for model, sample in models:
            _check_imputable(model, sample, method, phi, self._request)
        request = (method, phi, count, self._request.bounds)
        return [
            copy_with(self._data, self._sample, values)
            for values in completed_outcomes(self._sample, models, request, len(self._data))
        ]

    def plot(self) -> "Figure":
        """Draw the estimates against φ, and the outcome against the proxy."""
        from nonignorable.analysis.mean.plots import plot_mean

        return plot_mean(
            self._analyses, self._model, self._sample, self._request, self.confidence_level
        )

    @property
    def _parts(self) -> list[Analysis | Contrast]:
        return [*self._analyses, *self._contrasts]

    def _frame_of(self, analysis: Analysis | Contrast) -> pd.DataFrame:
        sample = analysis.sample
        model = analysis.model if isinstance(analysis, Analysis) else None
        frame = pd.DataFrame(analysis.rows).rename(columns={"lam": "lambda"})
        group, mubp = frame.pop("group"), frame.pop("mubp")
        if sample.is_binary:
            frame.insert(list(frame).index("smub") + 1, "mubp", mubp)
        if sample.group is not None:
            frame.insert(0, "group", group)
        if self.threshold is not None:
            frame["tipping_phi"] = frame["method"].map(analysis.tipping).astype(float)
        frame = frame.assign(
            respondents=int((~sample.missing).sum()),
            nonrespondents=int(sample.missing.sum()),
            proxy_correlation=_correlation(model),
            outcome=sample.outcome_name,
            covariates=" + ".join(sample.terms),
            df=0 if sample.missing.all() else sample.respondents_design.df,
        )
        if (
            sample.is_binary
            and isinstance(analysis, Analysis)
            and not (model and model.in_population)
        ):
            frame["if_none"], frame["if_all"] = sample.worst_cases
        return frame

    def _paragraphs(self) -> list[str]:
        return describe(
            self._sample,
            self._model,
            self._analyses,
            self._contrasts,
            self._request,
            self.confidence_level,
        )


def _check_imputable(
    model: ProxyModel, sample: Sample, method: str, phi: float, request: Request
) -> None:
    """Refuse copies that would be wrong, and warn of those whose model does not fit."""
    where = "" if sample.group is None else f" where {sample.group_title}"
    if sample.is_binary:
        return
    seen = sample.outcome[~sample.missing]
    unseen = model.data.in_units(ml_second_mean(model.proxy, phi))
    low, high = request.bounds or (seen.min(), seen.max())
    if method != "tilt" and not low < unseen < high:
        raise InputError(
            f"At φ = {phi:g}{where}, the nonrespondents' mean would be {unseen:.4g}, which values "
            f"from {low:g} to {high:g} cannot have. Choose a smaller φ or, if the outcome can go "
            "further, give ",
            Option("bounds"),
            ".",
        )
    fault = ""
    if not model.has_solution(method, phi):
        fault = "is unstable, since the respondents cannot stand for the nonrespondents"
    elif is_misfit(model, sample, request, method, phi):
        fault = "is marked misfit. Name no method, for the recommended copies"
    if fault:
        message = f"At φ = {phi:g}{where}, the row of {method} {fault}."
        warnings.warn(message, UnstableResultWarning, stacklevel=3)


def _correlation(model: ProxyModel | None) -> float:
    return math.nan if model is None else float(model.proxy.correlation)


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
        part_df = df if part.missing.all() else part.respondents_design.df
        return (
            f"; {part_df:,} degrees of freedom" if sample.design_summary and part_df != df else ""
        )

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
            f"{rounded(row.estimate)}{' (unstable)' * row.unstable} at φ = {row.phi:.3g}, "
            + _assumed(row, part.sample)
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


def completed_outcomes(
    sample: Sample,
    models: Sequence[tuple[ProxyModel, Sample]],
    request: tuple[str, float, int, Bounds],
    rows: int,
) -> Iterator[Floats]:
    """Give the outcome in each of the data's `rows`. Later models replace earlier ones' values."""
    for drawn in zip(*(model.imputations(*request) for model, _ in models), strict=True):
        values = np.full(rows, np.nan)
        values[sample.rows] = sample.outcome
        for (_, part), imputed in zip(models, drawn, strict=True):
            values[part.rows[part.missing]] = imputed
        yield values


def copy_with(data: pd.DataFrame, sample: Sample, values: Floats) -> pd.DataFrame:
    """Copy the data, with `values` as its outcome.

    A transformed outcome gets a column of its own, and a binary one keeps its spelling.
    """
    copy = data.copy(deep=False)
    name = next((c for c in data.columns if str(c) == sample.outcome_name), None)
    if name is None:
        copy[sample.outcome_name] = values
    elif not sample.is_binary:
        column = pd.Series(values, data.index)
        unused = np.isnan(values)
        copy[name] = (
            column.mask(unused, data[name].to_numpy()).infer_objects() if unused.any() else column
        )
    elif sample.has_other_answers:
        copy[f"{name}={sample.event}"] = values
    else:
        source = np.arange(len(data))
        unseen = sample.rows[sample.missing]
        examples = np.array([sample.rows[np.argmax(sample.outcome == value)] for value in (0, 1)])
        source[unseen] = examples[values[unseen].astype(int)]
        copy[name] = data[name].array[source]
    return copy
