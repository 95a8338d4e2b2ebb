"""How far a mean could move if missingness depends on the outcome."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from nonignorable.atomic import atomic_path
from nonignorable.cli import shared
from nonignorable.errors import InputError

if TYPE_CHECKING:
    from nonignorable.analysis.mean.result import MeanResult


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--formula", required=True, help="the outcome and complete covariates, as 'y ~ a + b'")
    scale = parser.add_mutually_exclusive_group().add_argument
    scale("--lambda", nargs="+", type=number, dest="lambdas", metavar="L", help="default 0 1 inf")
    scale("--phi", nargs="+", type=number, dest="phis", metavar="P", help="lambda / (1 + lambda)")
    add(
        "--method",
        nargs="+",
        dest="methods",
        metavar="M",
        help="cc, ml, bayes or spline; default all",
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
        action="extend",
        type=named_number,
        metavar="COLUMN=MEAN",
        help="for a non-probability sample",
    )
    add("--completed", type=Path, metavar="FILE", help="save completed data sets as .csv")
    add("--copies", type=int, default=20, metavar="N", help="how many of them (default 20)")
    effort = parser.add_argument_group("simulation").add_argument
    effort("--resamples", type=int, metavar="N", help="bootstrap samples of ml (default 1000)")
    effort("--draws", type=int, metavar="N", help="posterior draws of bayes (default 10000)")
    effort("--imputations", type=int, metavar="N", help="of the spline (default 100)")
    effort(
        "--knots",
        type=int,
        metavar="N",
        help="of the spline (default: by the number of respondents)",
    )
    shared.add_shared_options(parser)
    parser.set_defaults(run=run)


def number(text: str) -> float:
    return float(text.replace("∞", "inf").replace(".inf", "inf"))


def named_number(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    return name, float(value)


def run(options: argparse.Namespace) -> None:
    from nonignorable.analysis.mean.api import sensitivity_of_mean

    shared.check_output(options.completed, [".csv"], options.file)
    options.population_means = options.population_mean and dict(options.population_mean)
    settings = shared.given(
        options,
        *("lambdas", "phis", "methods", "phi_prior", "threshold", "population_means"),
        *("resamples", "draws", "imputations", "knots"),
    )
    result = sensitivity_of_mean(
        shared.read_data(options, [options.formula]), options.formula, **settings
    )
    if options.completed:
        _save_completed(result, options.completed, options.copies)
    shared.report(result, options)


def _save_completed(result: "MeanResult", path: Path, copies: int) -> None:
    """The copies of every Bayesian and spline row, one under another."""
    rows = [row for row in result.rows if row.method in ("bayes", "spline")]
    if not rows:
        raise InputError("--completed needs the method bayes or spline.")
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        for row in rows:
            for copy, frame in enumerate(
                result.completed(row.method, phi=row.phi, count=copies), 1
            ):
                for name, value in {
                    ".imputation": copy,
                    ".phi": row.phi,
                    ".method": row.method,
                }.items():
                    frame.insert(0, name, value, allow_duplicates=True)
                shared.inert(frame).to_csv(file, index=False, header=file.tell() == 0)
