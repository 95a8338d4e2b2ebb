"""Compare selection and pattern-mixture models of a trial with dropout."""

import argparse

from nonignorable.cli import shared


def add_options(parser: argparse.ArgumentParser) -> None:
    layout = parser.add_argument_group("columns").add_argument
    layout("--visits", nargs="+", metavar="COLUMN", help="wide data: a column for each visit")
    layout("--id", dest="subject", metavar="COLUMN", help="the subject; optional in wide data")
    layout("--time", metavar="COLUMN", help="long data: the visit")
    layout("--outcome", metavar="COLUMN", help="long data: the measurement")
    layout(
        "--order",
        nargs="+",
        dest="visit_order",
        metavar="VISIT",
        help="the visits in order, if their names do not show it",
    )
    layout("--arm", metavar="COLUMN")
    layout("--reference", metavar="ARM", help="default: the one named like a control")
    layout("--baseline", metavar="COLUMN", help="a measurement before treatment, to adjust for")
    layout(
        "--change",
        action=argparse.BooleanOptionalAction,
        help="whether the outcome is a change from the baseline; by default its name and values "
        "tell",
    )
    layout("--cut-at-gap", action="store_true", help="cut a subject who misses a visit and returns")
    model = parser.add_argument_group("models").add_argument
    model(
        "--model",
        nargs="+",
        dest="models",
        metavar="M",
        help="selection-mar, selection-mnar, mixture or mixture-shared; default all",
    )
    model(
        "--delta",
        type=float,
        metavar="D",
        help="mixtures: the shift of unseen outcomes (default 0)",
    )
    model("--delta-arms", nargs="+", metavar="ARM", help="default: all but the reference")
    model(
        "--unseen-prior",
        nargs=2,
        type=float,
        metavar=("MEAN", "SD"),
        help="selection-mnar: log odds of leaving per SD of the unseen outcome (default 0 1)",
    )
    model("--k", type=float, help="the loss's weight on fit (default inf)")
    model("--draws", type=int, metavar="N", help="default 4000")
    model(
        "--max-draws",
        type=int,
        metavar="N",
        help="the cap for chains that mix slowly (default 32000)",
    )
    shared.add_shared_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from nonignorable.analysis.dropout.api import compare_dropout_models

    columns = ("subject", "time", "outcome", "arm", "baseline")
    settings = shared.given(
        options,
        *(*columns, "visits", "visit_order", "reference", "change", "cut_at_gap"),
        *("models", "delta", "delta_arms", "unseen_prior", "k", "draws", "max_draws"),
    )
    names = [*settings.get("visits", []), *(settings[key] for key in columns if key in settings)]
    data, kept = shared.read_data(options, names)
    result = compare_dropout_models(data[kept], **settings)
    shared.report(result, options, [f"Visits in the order used: {', '.join(result.visits)}."])
