"""Estimate a trial's effect under MAR and reference-based assumptions."""

import argparse
from pathlib import Path

from nonignorable.cli import shared, trial
from nonignorable.errors import InputError


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add this command's options to its parser."""
    trial.add_options(parser)
    estimate = parser.add_argument_group("the estimate")
    estimate.add_argument(
        "--covariates", metavar="TERMS", help="beside the baseline, as 'sex + C(site)'"
    )
    estimate.add_argument(
        "--constant-covariates", metavar="TERMS", help="those with one coefficient for all visits"
    )
    estimate.add_argument(
        "--covariance",
        metavar="C",
        help="shared or by-arm; default by-arm, if the arms are large enough",
    )
    estimate.add_argument(
        "--primary-visit", metavar="VISIT", help="the one that is printed; later ones are set aside"
    )
    estimate.add_argument(
        "--all-visits", action="store_true", help="also print the earlier visits' effects"
    )
    estimate.add_argument("--margin", type=float, metavar="M", help="test against M, and not 0")
    estimate.add_argument(
        "--event-visit", metavar="COLUMN", help="each subject's first visit under the assumption"
    )
    estimate.add_argument(
        "--assume-by",
        nargs="+",
        metavar=("COLUMN", "VALUE=A"),
        help="an assumption for each subject, as: reason 'Adverse event=j2r'",
    )
    estimate.add_argument(
        "--assume",
        nargs="+",
        dest="assumptions",
        metavar="A",
        help="mar, j2r, cr or cir; default all",
    )
    estimate.add_argument(
        "--variance",
        nargs="+",
        dest="variances",
        metavar="V",
        help="jackknife, rubin or kenward-roger; default the first two",
    )
    estimate.add_argument(
        "--delta",
        nargs="+",
        type=shared.named_number,
        metavar="ARM=D",
        help="shift the visits missed from a subject's event on",
    )
    estimate.add_argument(
        "--cumulative", action="store_true", help="shift by D more at each further visit"
    )
    estimate.add_argument(
        "--grid",
        nargs="*",
        type=float,
        metavar="D",
        help="give the two-way tipping grid instead, at these shifts or at suitable ones",
    )
    estimate.add_argument("--imputations", type=int, metavar="N", help="of rubin (default 2000)")
    estimate.add_argument(
        "--completed", type=Path, metavar="FILE", help="save the imputed data sets as .csv"
    )
    estimate.add_argument(
        "--copies", type=int, default=20, metavar="N", help="how many of them (default 20)"
    )
    shared.add_shared_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """Read the file, estimate the effect, and print or save what was asked for."""
    from nonignorable.analysis.effect.api import treatment_effect

    shared.check_output(options.completed, [".csv"], options.file)
    names = (
        "covariates",
        "constant_covariates",
        "covariance",
        "assumptions",
        "variances",
        "all_visits",
    )
    plan = ("event_visit", "assume_by", "primary_visit", "margin", "cumulative", "imputations")
    used = [options.covariates, options.constant_covariates, options.event_visit]
    used += (options.assume_by or [])[:1]
    data, notes, settings = trial.read(options, names + plan, list(filter(None, used)))
    delta = dict(options.delta or ())
    if len(delta) < len(options.delta or ()):
        raise InputError("--delta names an arm twice.")
    result = treatment_effect(data, delta=delta, **settings)
    if options.completed:
        cases = (
            ({".assumption": name}, result.completed(name, count=options.copies))
            for name in result.effects["assumption"].unique()
        )
        notes += shared.save_stacked(options.completed, cases)
    shown = result if options.grid is None else result.tipping_grid(options.grid or None)
    shared.report(shown, options, notes, trial.order_used(result.visits))
