"""Printing the treatment effects as plain text."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from nonignorable.analysis import text
from nonignorable.analysis.effect.fitting import COLUMNS, KENWARD_ROGER, EffectSettings
from nonignorable.analysis.effect.trial import PlannedTrial
from nonignorable.estimators.dropout.convergence import Convergence
from nonignorable.estimators.dropout.patterns import visits_seen
from nonignorable.names import listed
from nonignorable.presentation.typeset import aligned

NAMES = {
    "mar": "missing at random",
    "j2r": "jump to reference",
    "cr": "copy reference",
    "cir": "copy increments",
    "by-subject": "by subject",
}
_MEANINGS = {
    "mar": "dropouts keep their own arm's means, and depart from them as {whose} did",
    "j2r": "they lose the whole of their arm's advantage over {reference}",
    "cr": "they go on like those of {reference} with the same outcomes so far",
    "cir": "they keep the advantage that they had, and then change as {reference} does",
    "by-subject": "{rule}",
}
#: In the order in which the closing sentence prefers them: Rubin's suits a sensitivity analysis.
_BY = {
    "rubin": "Rubin's rules",
    "jackknife": "the jackknife",
    KENWARD_ROGER: "Kenward and Roger's error",
}
_VARIANCES = (
    "The jackknife gives the estimate's variance over repeated trials, which shrinks when dropouts "
    "are assumed to resemble the reference arm. Rubin's standard error stays near its value under "
    "mar, so that assuming more buys no precision."
)


def describe(
    trial: PlannedTrial,
    settings: EffectSettings,
    effects: pd.DataFrame,
    means: pd.DataFrame,
    why_shared: str,
    all_visits: bool,
) -> list[str]:
    """Return the paragraphs of the printed result."""
    by_arm = effects["covariance"][0] == "by-arm"
    adjusted = listed(trial.covariates.terms, 200) or "nothing"
    constant = listed(trial.covariates.constant_terms, 200)
    model = f"{adjusted} by visit" + (f", and {constant} at all visits alike" if constant else "")
    model += (
        "; a covariance and baseline slopes for each arm" if by_arm else "; a shared covariance"
    )
    model += f", since {why_shared}" if why_shared else ""
    primary = trial.visit_names[-1]
    title = f"Effect on {trial.measure} at {primary}, {100 * settings.level:g}% intervals" + (
        f", tested against {settings.margin:g}" if settings.margin else ""
    )
    words = {"reference": trial.arm_names[0], "rule": trial.rule}
    words["whose"] = "those of their arm who stayed" if by_arm else "those who stayed in any arm"
    lines = [
        f"{name} ({NAMES[name]}): {_MEANINGS[name].format(**words)}."
        for name in effects["assumption"].unique()
    ]
    if set(effects["variance"]) != {KENWARD_ROGER}:
        lines.append(
            f"{shifts(trial, settings)}. tipping_delta is the δ nearest 0, in the contrast's first "
            f"arm, at which the interval includes {tested_value(settings)}."
        )
    assumed = [text.wrapped(line, "- ") for line in lines]
    rounded = text.formatter_for(effects["se"])
    final, earlier = (effects[(effects["visit"] == primary) == wanted] for wanted in (True, False))
    parts = [
        f"{title}\n{text.wrapped(model, 'Adjusted for ')}\n{_table(final, rounded)}",
        _conclusion(final, rounded),
        f"Earlier visits\n{_table(earlier, rounded)}" if all_visits and len(earlier) else "",
        f"Adjusted means at {primary}\n{_means(means[means['visit'] == primary], rounded)}",
        _patterns(trial),
        _events(trial),
        "\n".join(["Assumptions about the visits missed from a subject's event on", *assumed]),
    ]
    if set(effects["assumption"]) != {"mar"} and {"jackknife", "rubin"} <= set(effects["variance"]):
        parts.append(text.wrapped(_VARIANCES))
    return parts


def tested_value(settings: EffectSettings) -> str:
    return f"{settings.margin:g}" if settings.margin else "zero"


def shifts(trial: PlannedTrial, settings: EffectSettings) -> str:
    pairs = zip(trial.arm_names, settings.deltas, strict=True)
    given = listed(f"{delta:g} in {name}" for name, delta in pairs if delta) or "0"
    return f"δ = {given}" + (", for each visit missed so far" if settings.cumulative else "")


def shifts_in_grid(trial: PlannedTrial, settings: EffectSettings) -> str:
    if not settings.deltas.any():
        return ""
    return f"The grid replaces the shifts given ({shifts(trial, settings)}), but for a third arm's."


def _conclusion(final: pd.DataFrame, rounded: Callable[[float], str]) -> str:
    """Say how each effect stands under MAR, and under the assumption that weakens it most."""
    trusted = final if final["misfit"].all() else final[~final["misfit"]]
    variance = next(name for name in _BY if name in set(trusted["variance"]))

    def stated(row: pd.Series) -> str:
        estimate, lower, upper = (rounded(row[name]) for name in ("estimate", "lower", "upper"))
        return f"{estimate} ({lower} to {upper}, {text.stated_p(row['p_value'], 4)})"

    sentences = []
    for contrast, rows in final[final["variance"] == variance].groupby("contrast", sort=False):
        ordered = rows.sort_values("assumption", key=lambda names: names != "mar", kind="stable")
        first = ordered.iloc[0]
        z = (ordered["estimate"] - ordered["margin"]) / ordered["se"]
        weakest = ordered.iloc[np.argmin(z * np.sign(z.iloc[0]))]
        sentence = f"By {_BY[variance]}, {contrast} is {stated(first)} under {first['assumption']}"
        if weakest["assumption"] != first["assumption"]:
            sentence += f", and {stated(weakest)} under {weakest['assumption']}"
        sentence += ", the assumption that weakens it most." if len(rows) > 1 else "."
        sentences.append(text.wrapped(sentence))
    return "\n".join(sentences)


def _events(trial: PlannedTrial) -> str:
    places = np.arange(len(trial.visits))
    has_event = trial.events.visit < len(places)
    is_seen_after = (~np.isnan(trial.y) & (places >= trial.events.visit[:, None])).any(axis=1)
    kinds = np.array([has_event & ~is_seen_after, is_seen_after, has_event])
    rows = [
        [name, *(str(kind[trial.arm == arm].sum()) for kind in kinds)]
        for arm, name in enumerate(trial.arm_names)
    ]
    table = aligned(["arm", "no later outcome", "later outcomes", "all"], rows)
    used = "\nThe later outcomes are analysed as seen, and the mar rows fit the model to them too."
    return f"Subjects with an intercurrent event\n{table}{used if is_seen_after.any() else ''}"


def _patterns(trial: PlannedTrial) -> str:
    seen = visits_seen(trial.y)
    visits = [trial.baseline_name or "none", *trial.visit_names]
    counts = [
        np.bincount(seen[trial.arm == arm], minlength=len(visits))
        for arm in range(len(trial.arm_names))
    ]
    return text.by_last_visit(trial.arm_names, visits, counts)


def _table(effects: pd.DataFrame, rounded: Callable[[float], str]) -> str:
    rows = []
    for key, block in effects.groupby(["assumption", "variance"], sort=False):
        for k, row in enumerate(block.to_dict("records")):
            tipping, error = row["tipping_delta"], row["tipping_delta_mcse"]
            shown = text.stable_digits(tipping, max(error, abs(tipping) / 1000))
            is_slow = not Convergence(row["ess"], row["r_hat"]).is_enough and row["ess"] > 0
            rows.append(
                [
                    *(("", "") if k else map(str, key)),
                    row["visit"],
                    row["contrast"],
                    *(rounded(row[column]) for column in COLUMNS[:4]),
                    text.p_value(row["p_value"], 4),
                    text.fixed(row["df"], 1),
                    "" if row["variance"] == KENWARD_ROGER else shown,
                    text.marks({"misfit": row["misfit"], "not converged": is_slow}),
                ]
            )
    header = ["assumption", "variance", "visit", "contrast", *COLUMNS, "tipping_delta", ""]
    return aligned(header, rows, labels=4)


def _means(means: pd.DataFrame, rounded: Callable[[float], str]) -> str:
    rows = [
        [*(("", "") if k else map(str, key)), row["arm"], *(rounded(row[c]) for c in COLUMNS[:4])]
        for key, block in means.groupby(["assumption", "variance"], sort=False)
        for k, row in enumerate(block.to_dict("records"))
    ]
    return aligned(["assumption", "variance", "arm", *COLUMNS[:4]], rows, labels=3)
