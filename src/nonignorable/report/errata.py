"""The errata in words, each with the table of its evidence."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from nonignorable.report.contents import errata_names
from nonignorable.studies.plan import Plan
from nonignorable.studies.ppma.grid import PAPER_REPLICATIONS
from nonignorable.studies.typeset import Table, lambda_text, number


class Erratum(NamedTuple):
    title: str
    text: str
    table: Table


def errata(plan: Plan) -> list[Erratum]:
    folder = plan.results / "errata"
    return [
        _WORDING[name](pd.read_csv(folder / f"{name}.csv"), plan) for name in errata_names(plan)
    ]


def audit_table(plan: Plan, ppma: pd.DataFrame) -> Table:
    """The library's coverage beside that of the published method that it corrects."""
    published = ppma.query("measure == 'noncoverage'").set_index(
        ["scenario", "mechanism", "n", "lambda_a", "method"]
    )
    studied = {"ml": "PPMA-ML", "bayes": "PPMA-BAYES", "spline": "S-PPMA"}
    keys = dict.fromkeys(["scenario", "mechanism", "n", "lambda_a"], str)
    rows = []
    for row in pd.read_csv(plan.results / "audit" / "coverage.csv", dtype=keys).itertuples():
        key = (row.scenario, row.mechanism, row.n, row.lambda_a, studied[row.method])
        printed = 100 - published.loc[key, "published"] / 10
        cells = (number(value, 1) for value in (printed, 100 * row.coverage, 100 * row.mcse))
        rows.append([row.scenario + row.mechanism, lambda_text(row.lambda_a), row.method, *cells])
    caption = (
        "Coverage of 95% intervals (%) at n = 400 under the right λ, "
        f"over {plan.ppma.replications:,} replications."
    )
    return Table(caption, ["Design", "λ_A", "Method", "Published", "Library", "MCSE"], rows, 3)


def _table(caption: str, frame: pd.DataFrame, headings: dict[str, str], decimals: int = 0) -> Table:
    rows = [
        [label, *(number(v, 0 if isinstance(v, int) else decimals) for v in values)]
        for label, *values in frame[list(headings)].astype(object).to_numpy()
    ]
    return Table(caption, list(headings.values()), rows, labels=1)


def _at_400(plan: Plan) -> str:
    return f"at n = 400, over {min(plan.ppma.replications, PAPER_REPLICATIONS):,} replications"


def _generators(frame: pd.DataFrame, plan: Plan) -> Erratum:
    printed, ours = (
        (frame[c] - frame["published"]).abs() for c in ("printed_formula", "calibrated")
    )
    headings = {
        "design": "Design",
        "published": "Published",
        "printed_formula": "Printed formula",
        "calibrated": "Calibrated formula",
        "calibrated_mcse": "MCSE",
    }
    return Erratum(
        f"{len(frame)} tables imply generators other than the printed ones",
        "The bias of the respondents' mean depends on the generator alone. The printed formulas "
        f"miss the published bias by {printed.min():.0f} to {printed.max():.0f}; formulas "
        f"calibrated to the tables miss it by at most {ours.max():.0f}.",
        _table(f"Complete-case bias × 1000 {_at_400(plan)}.", frame, headings),
    )


def _complete_cases(frame: pd.DataFrame, plan: Plan) -> Erratum:
    ratio = frame["right_ciw"] / frame["published_ciw"]
    headings = {
        "design": "Design",
        "published_ciw": "Published width",
        "right_ciw": "Width by s/√r",
        "published_noncoverage": "Published non-coverage",
        "right_noncoverage": "Non-coverage by s/√r",
    }
    return Erratum(
        "The complete-case intervals imply a standard error of s/√n",
        "Outside scenario 2, the published widths are those of dividing by all n units and not by "
        f"the r respondents. The right intervals are {ratio.min():.2f} to {ratio.max():.2f} times "
        "as wide.",
        _table(f"Width × 1000 and non-coverage in 1000, {_at_400(plan)}.", frame, headings),
    )


def _bootstrap_slope(frame: pd.DataFrame, plan: Plan) -> Erratum:
    published, fixed, recomputed = frame["ciw"]
    return Erratum(
        "The PPMA-ML widths imply a bootstrap that keeps its slope fixed",
        "In scenarios 3 to 6, the published widths are those of refitting the proxy in each "
        "bootstrap sample while keeping the original slope g. In table 6a at λ = ∞, print has "
        f"{published:.0f}; a fixed slope gives {fixed:.0f}, and a recomputed one {recomputed:.0f}.",
        _table(
            f"Width × 1000 {_at_400(plan)}.",
            frame,
            {"slope": "Slope", "ciw": "Width", "mcse": "MCSE"},
        ),
    )


def _rounded_deviances(frame: pd.DataFrame, _: Plan) -> Erratum:
    excess, added = ((frame[c] - frame["exact"]).mean() for c in ("published", "rounded"))
    headings = {
        "model": "Model",
        "published": "Published",
        "exact": "Exact draws",
        "rounded": "Rounded draws",
    }
    return Erratum(
        "The mixtures' pD at n = 2000 implies rounded deviances",
        f"The published pD is {excess:.1f} above ours. Keeping each deviance draw to four "
        f"significant digits, as WinBUGS prints them, adds {added:.1f} here, and 100/24 = 4.17 in "
        "theory.",
        _table("pD as half the variance of the deviance, when MM2 is true.", frame, headings, 1),
    )


def _stuck_chains(frame: pd.DataFrame, _: Plan) -> Erratum:
    ours, published = frame["deviance"].iloc[-2:]
    headings = {
        "mode": "Dominant mode",
        "data_sets": "Data sets",
        "deviance": "Mean deviance",
        "gof_t2": "T2 GOF",
        "complexity_t2": "T2 complexity",
    }
    return Erratum(
        "The rows for MM2 fitted to MM1 imply chains that stay in one mode",
        "Each shared regression can follow either arm, so the posterior has four modes, and the "
        "criteria depend on which dominates. Weighing the modes gives a mean deviance of "
        f"{ours:,.0f}; print has {published:,.0f}. A chain that stays in a lesser mode gives a "
        "larger deviance.",
        _table("MM2 fitted to MM1 at n = 2000.", frame, headings),
    )


_WORDING: dict[str, Callable[[pd.DataFrame, Plan], Erratum]] = {
    "generators": _generators,
    "complete-cases": _complete_cases,
    "bootstrap-slope": _bootstrap_slope,
    "rounded-deviances": _rounded_deviances,
    "stuck-chains": _stuck_chains,
}
