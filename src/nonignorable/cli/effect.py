"""Estimate a trial's effect under MAR and reference-based assumptions."""

import argparse

from nonignorable.cli import shared, trial
from nonignorable.errors import InputError


def add_options(parser: argparse.ArgumentParser) -> None:
    trial.add_options(parser)
    add = parser.add_argument_group("the estimate").add_argument
    add("--covariates", metavar="TERMS", help="beside the baseline, as 'sex + C(site)'")
    add(
        "--assume",
        nargs="+",
        action="extend",
        dest="assumptions",
        metavar="A",
        help="mar, j2r, cr or cir; default all",
    )
    add(
        "--variance",
        nargs="+",
        action="extend",
        dest="variances",
        metavar="V",
        help="jackknife or rubin; default both",
    )
    add(
        "--delta",
        nargs="+",
        action="extend",
        type=shared.named_number,
        metavar="ARM=D",
        help="shift the visits after a subject's last",
    )
    add("--cumulative", action="store_true", help="shift by D more at each further visit")
    add(
        "--grid",
        nargs="*",
        type=float,
        metavar="D",
        help="give the two-way tipping grid instead, at these shifts or at suitable ones",
    )
    add("--imputations", type=int, metavar="N", help="of rubin (default 2000)")
    shared.add_shared_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from nonignorable.analysis.effect.api import treatment_effect

    own = ("covariates", "assumptions", "variances", "cumulative", "imputations")
    data, notes, settings = trial.read(
        options, own, [options.covariates] if options.covariates else []
    )
    delta = dict(options.delta or ())
    if len(delta) < len(options.delta or ()):
        raise InputError("--delta names an arm twice.")
    result = treatment_effect(data, delta=delta, **settings)
    shown = result if options.grid is None else result.tipping_grid(options.grid or None)
    shared.report(shown, options, notes, trial.order_used(result.visits))
