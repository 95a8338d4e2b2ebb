"""Find how far a mean or a proportion could move if missingness depends on the outcome."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from nonignorable.cli import shared
from nonignorable.errors import InputError

if TYPE_CHECKING:
    from nonignorable.analysis.mean.result import MeanResult


_DESIGN = ("weights", "strata", "cluster", "fpc", "replicate_weights")


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add this command's options to its parser."""
    add = parser.add_argument
    add("--formula", required=True, help="the outcome and covariates, as 'y ~ a + b'")
    add("--event", metavar="VALUE", help="the value to count; of two, by default 1, true or yes")
    add("--mark-gaps", action="store_true", help="keep rows in which a covariate is missing")
    add(
        "--missing-where",
        nargs="+",
        default=[],
        metavar="COLUMN=VALUE",
        help="the outcome is missing in these rows, such as those flagged as imputed",
    )
    design = parser.add_argument_group("survey design")
    design.add_argument("--weights", metavar="COLUMN", help="sampling weights")
    design.add_argument("--strata", metavar="COLUMN")
    design.add_argument(
        "--cluster", metavar="COLUMN", help="the primary sampling unit, within its stratum"
    )
    design.add_argument(
        "--fpc",
        metavar="COLUMN",
        help="a stratum's units in the population, or its sampling fraction",
    )
    design.add_argument(
        "--lonely", metavar="RULE", help="for a stratum with one cluster: adjust or certainty"
    )
    design.add_argument("--replicate-weights", metavar="PATTERN", help="their columns, as 'REPWT*'")
    design.add_argument(
        "--replicate-method",
        metavar="M",
        help="brr, fay, sdr, jackknife (without strata) or bootstrap",
    )
    design.add_argument("--fay", type=float, metavar="RHO", help="Fay's coefficient")
    design.add_argument(
        "--replicate-scale",
        nargs="+",
        type=float,
        metavar="S",
        help="in place of a method: the multiplier, or one for each replicate",
    )
    design.add_argument(
        "--replicate-df", type=int, metavar="DF", help="default: one less than the replicates"
    )
    design.add_argument(
        "--empty-as-zero", action="store_true", help="an empty replicate weight stands for 0"
    )
    design.add_argument("--by", nargs="+", metavar="COLUMN", help="estimate in each subgroup")
    design.add_argument(
        "--contrast", nargs="+", metavar="LEVEL", help="add each other subgroup minus this one"
    )
    scale = parser.add_mutually_exclusive_group()
    scale.add_argument(
        "--lambda", nargs="+", type=number, dest="lambdas", metavar="L", help="default 0 1 inf"
    )
    scale.add_argument(
        "--phi", nargs="+", type=number, dest="phis", metavar="P", help="lambda / (1 + lambda)"
    )
    add(
        "--method",
        nargs="+",
        dest="methods",
        metavar="M",
        help="cc, ml, bayes, spline or tilt; by default the recommended rows are printed",
    )
    add(
        "--phi-prior",
        nargs=2,
        type=float,
        metavar=("A", "B"),
        help="add an interval over a Beta(A, B) prior on phi; 1 1 is uniform",
    )
    add(
        "--threshold",
        type=float,
        metavar="Y",
        help="find the phi at which each interval includes Y",
    )
    add(
        "--population-mean",
        nargs="+",
        type=shared.named_number,
        dest="population_means",
        metavar="COLUMN=MEAN",
        help="for a non-probability sample",
    )
    add(
        "--population-covariance",
        type=Path,
        metavar="FILE",
        help="of the same columns, for a proportion",
    )
    add("--completed", type=Path, metavar="FILE", help="save completed data sets as .csv")
    add("--copies", type=int, default=20, metavar="N", help="how many of them (default 20)")
    add(
        "--bounds",
        nargs=2,
        type=number,
        metavar=("LOW", "HIGH"),
        help="of completed values; by default the respondents' least and greatest",
    )
    effort = parser.add_argument_group("simulation")
    effort.add_argument(
        "--resamples", type=int, metavar="N", help="the most jackknife replicates (default 10000)"
    )
    effort.add_argument(
        "--draws", type=int, metavar="N", help="posterior draws of bayes (default 10000)"
    )
    effort.add_argument("--imputations", type=int, metavar="N", help="of the spline (default 100)")
    effort.add_argument(
        "--knots",
        type=int,
        metavar="N",
        help="of the spline (default: by the number of respondents)",
    )
    shared.add_shared_options(parser)
    parser.set_defaults(run=run)


def number(text: str) -> float:
    return float(text.replace("∞", "inf").replace(".inf", "inf"))


def run(options: argparse.Namespace) -> None:
    """Read the file, run the analysis, and print or save what was asked for."""
    import pyarrow

    from nonignorable.analysis.columns.covariates import with_measurements_as_numbers
    from nonignorable.analysis.columns.where import parsed
    from nonignorable.analysis.mean.api import sensitivity_of_mean
    from nonignorable.files.formats import read_table

    shared.check_output(options.completed, [".csv"], options.file)
    options.population_means = options.population_means and dict(options.population_means)
    settings = shared.given(
        options,
        "lambdas",
        "phis",
        "methods",
        "phi_prior",
        "threshold",
        "population_means",
        "resamples",
        "draws",
        "imputations",
        "knots",
        "event",
        "mark_gaps",
        "bounds",
        *_DESIGN,
        "lonely",
        "replicate_method",
        "fay",
        "replicate_scale",
        "replicate_df",
        "empty_as_zero",
        "missing_where",
        "by",
        "contrast",
    )
    if options.population_covariance:
        names = list(options.population_means or ())
        settings["population_covariance"] = read_table(options.population_covariance, names)
    columns = [
        options.formula,
        *(options.by or ()),
        *(parsed(condition).column for condition in options.missing_where),
        *(settings[role] for role in _DESIGN if role in settings),
    ]
    data, notes = shared.read_data(options, columns)
    if not options.completed:
        data = with_measurements_as_numbers(data, [*columns[1:], *options.where])
        # Arrow would keep the text's memory for itself, where NumPy cannot use it.
        pyarrow.default_memory_pool().release_unused()
    result = sensitivity_of_mean(data, options.formula, **settings)
    if options.completed:
        notes += _save_completed(result, options)
    shared.report(result, options, notes)


def _save_completed(result: "MeanResult", options: argparse.Namespace) -> list[str]:
    """Save the copies of every recommended row, or of the methods named, one under another."""
    rows = [row for row in result.rows if options.methods or row.recommended]
    if not options.methods:
        # Where subgroups differ, the tilt serves all; and Bayes imputes for a proportion's ML.
        tilted = {row.phi for row in rows if row.method == "tilt"}
        rows = [row for row in rows if row.method == "tilt" or row.phi not in tilted]
        rows = [row._replace(method="bayes") if row.method == "ml" else row for row in rows]
    cases = dict.fromkeys(
        (r.method, r.phi) for r in rows if r.method in ("bayes", "spline", "tilt")
    )
    if not cases:
        raise InputError("--completed needs the method bayes, spline or tilt.")
    return shared.save_stacked(
        options.completed,
        (
            (
                {".method": method, ".phi": phi},
                result.completed(method, phi=phi, count=options.copies),
            )
            for method, phi in cases
        ),
    )
