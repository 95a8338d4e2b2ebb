"""Compare selection and pattern-mixture models of a trial with dropout."""

import argparse

from nonignorable.cli import shared, trial


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add this command's options to its parser."""
    trial.add_options(parser)
    model = parser.add_argument_group("models")
    model.add_argument(
        "--cut-at-gap", action="store_true", help="cut a subject who misses a visit and returns"
    )
    model.add_argument(
        "--model",
        nargs="+",
        dest="models",
        metavar="M",
        help="selection-mar, selection-mnar, mixture or mixture-shared; default all",
    )
    model.add_argument(
        "--delta",
        type=float,
        metavar="D",
        help="mixtures: the shift of the missing outcomes (default 0)",
    )
    model.add_argument(
        "--delta-arms", nargs="+", metavar="ARM", help="default: all but the reference"
    )
    model.add_argument(
        "--unseen-prior",
        nargs=2,
        type=float,
        metavar=("MEAN", "SD"),
        help="selection-mnar: prior on the log odds of dropout per missing SD (default 0 1)",
    )
    model.add_argument("--k", type=float, help="the loss's weight on fit (default inf)")
    model.add_argument("--draws", type=int, metavar="N", help="default 4000")
    model.add_argument(
        "--max-draws",
        type=int,
        metavar="N",
        help="the cap for chains that mix slowly (default 32000)",
    )
    shared.add_shared_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from nonignorable.analysis.dropout.api import compare_dropout_models

    names = (
        "cut_at_gap",
        "models",
        "delta",
        "delta_arms",
        "unseen_prior",
        "k",
        "draws",
        "max_draws",
    )
    data, notes, settings = trial.read(options, names)
    result = compare_dropout_models(data, **settings)
    shared.report(result, options, notes, trial.order_used(result.visits))
