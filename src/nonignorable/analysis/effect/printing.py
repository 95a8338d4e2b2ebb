"""The treatment effects as plain text."""

import numpy as np
import pandas as pd

from nonignorable.analysis import text
from nonignorable.analysis.effect.fitting import COLUMNS, Settings
from nonignorable.analysis.effect.trial import Trial
from nonignorable.estimators.dropout.patterns import visits_seen
from nonignorable.names import listed
from nonignorable.typeset import aligned

NAMES = {
    "mar": "missing at random",
    "j2r": "jump to reference",
    "cr": "copy reference",
    "cir": "copy increments",
}
_MEANINGS = {
    "mar": "those who left go on like those of their own arm who stayed",
    "j2r": "they lose the whole of their arm's advantage over {reference}",
    "cr": "they go on like those of {reference} with the same outcomes so far",
    "cir": "they keep the advantage that they had, and then change as {reference} does",
}
_VARIANCES = (
    "The jackknife gives the estimate's variance over repeated trials, which shrinks as the "
    "assumption ties the arms together. Rubin's rules keep the loss of information about what it "
    "is under mar, so their interval is wider there."
)


def describe(trial: Trial, settings: Settings, effects: pd.DataFrame) -> list[str]:
    adjusted = listed(trial.covariates.terms, 200)
    title = f"Effect on {trial.measure}, {100 * settings.level:g}% intervals" + (
        f", adjusted for {adjusted}" if adjusted else ", unadjusted"
    )
    lines = [
        f"{name} ({NAMES[name]}): {_MEANINGS[name].format(reference=trial.arm_names[0])}."
        for name in effects["assumption"].unique()
    ]
    lines.append(
        f"{shifts(trial, settings)}. tipping_delta is the δ nearest 0, in the contrast's first "
        "arm, at which the interval includes zero."
    )
    assumed = [text.wrapped(line, "- ") for line in lines]
    parts = [
        _patterns(trial),
        f"{text.wrapped(title)}\n{_table(effects)}",
        "\n".join(["Assumptions about the visits after a subject's last", *assumed]),
    ]
    if set(effects["assumption"]) != {"mar"} and effects["variance"].nunique() > 1:
        parts.append(text.wrapped(_VARIANCES))
    return parts


def shifts(trial: Trial, settings: Settings) -> str:
    pairs = zip(trial.arm_names, settings.deltas, strict=True)
    given = listed(f"{delta:g} in {name}" for name, delta in pairs if delta) or "0"
    return f"δ = {given}" + (", for each visit missed so far" if settings.cumulative else "")


def shifts_in_grid(trial: Trial, settings: Settings) -> str:
    if not settings.deltas.any():
        return ""
    return f"The grid replaces the shifts given ({shifts(trial, settings)}), but for a third arm's."


def _patterns(trial: Trial) -> str:
    seen, visits = visits_seen(trial.y), [trial.baseline_name or "none", *trial.visit_names]
    counts = [
        np.bincount(seen[trial.arm == arm], minlength=len(visits))
        for arm in range(len(trial.arm_names))
    ]
    return text.by_last_visit(trial.arm_names, visits, counts)


def _table(effects: pd.DataFrame) -> str:
    rounded, rows = text.formatter_for(effects["se"]), []
    for key, block in effects.groupby(["assumption", "variance"], sort=False):
        for k, row in enumerate(block.to_dict("records")):
            tipping, error = row["tipping_delta"], row["tipping_delta_mcse"]
            rows.append(
                [
                    *(("", "") if k else map(str, key)),
                    *(row["visit"], row["contrast"]),
                    *(rounded(row[column]) for column in COLUMNS[:4]),
                    text.p_value(row["p_value"], 4),
                    text.stable_digits(tipping, max(error, abs(tipping) / 1000)),
                ]
            )
    header = ["assumption", "variance", "visit", "contrast", *COLUMNS[:5], "tipping_delta"]
    return aligned(header, rows, labels=4)
