"""What all figures share, such as one colour and marker for each method."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.text import Text

from nonignorable.atomic import atomic_path

# Colours from Okabe and Ito and from Paul Tol, which stay distinct for colour-blind readers.
BLUE, ORANGE, GREEN = "#0072B2", "#E69F00", "#009E73"
PINK, SKY, RED = "#CC79A7", "#56B4E9", "#D55E00"
GREY = "#666666"
#: The reference arm's comes first.
ARM_COLOURS = (
    GREY,
    BLUE,
    RED,
    GREEN,
    PINK,
    ORANGE,
    SKY,
    "#332288",
    "#999933",
    "#882255",
    "#44AA99",
    "#661100",
)
#: The width of the report's figures in inches, at which their text can be read on a phone.
WIDTH = 5.8
#: That of a journal's column, and the size of type in a figure that is made for one.
COLUMN_WIDTH, COLUMN_TYPE = 3.4, 7
_STYLES = {
    ("CC", "cc"): (GREY, "x"),
    ("True", "tilt"): (PINK, "D"),
    ("S-PPMA", "spline", "recommended"): (BLUE, "o"),
    ("PPMA-ML", "ml"): (ORANGE, "s"),
    ("PPMA-BAYES", "bayes", "bayes-prior"): (GREEN, "^"),
    ("SM0", "selection-mar"): ("#332288", "v"),
    ("SM", "selection-mnar"): ("#999933", "<"),
    ("MM1", "mixture"): (RED, "P"),
    ("MM2", "mixture-shared"): (SKY, "h"),
}
_OTHERS = [("#882255", "*"), ("#44AA99", ">"), ("#8C6D31", "X"), ("#AA4499", "d"), ("#661100", "p")]
_OTHERS += [("#332288", "v"), ("#999933", "+"), (RED, "1"), (SKY, "<"), ("black", "2")]


def style_of(method: str, others: list[str] | None = None) -> dict[str, Any]:
    """Return a method's colour and marker.

    One that has none takes them by its place in `others`.
    """
    known = [style for names, style in _STYLES.items() if method in names]
    colour, marker = (
        known[0] if known else _OTHERS[(others or [method]).index(method) % len(_OTHERS)]
    )
    return {"color": colour, "marker": marker}


def literal(text: str) -> str:
    """Escape a user's text, so that Matplotlib does not read it as mathematics."""
    return text.replace("$", r"\$")


def label(axes: Axes, title: str = "", x: str = "", y: str = "") -> None:
    axes.set_title(literal(title), loc="left", fontsize=11)
    axes.set(xlabel=literal(x), ylabel=literal(y))
    axes.spines[["top", "right"]].set_visible(False)


def in_small_type(figure: Figure) -> Figure:
    """Set a figure's text in the size of a journal's column."""
    for axes in figure.axes:
        axes.tick_params(labelsize=COLUMN_TYPE, length=2, pad=1.5)
    for text in figure.findobj(Text):
        text.set_fontsize(min(float(text.get_fontsize()), COLUMN_TYPE))
    return figure


def legend_below(
    figure: FigureBase, panels: Iterable[Axes], columns: int, place: Any = "outside lower center"
) -> None:
    """Add one legend for several panels, below them, where it covers no data."""
    entries = {
        name: handle
        for axes in panels
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        entries.values(),
        entries,
        loc=place,
        ncols=columns,
        frameon=False,
        fontsize=9,
    )


def save(figure: Figure, path: str | os.PathLike[str]) -> None:
    with atomic_path(path) as temporary:
        figure.savefig(
            temporary,
            format=Path(path).suffix[1:].lower(),
            dpi=300 if figure.get_figwidth() <= COLUMN_WIDTH else 160,
        )


def save_each(figures: Sequence[Figure], *formats: Sequence[str]) -> None:
    """Save each figure in several formats. Each of `formats` has a path for every figure."""
    for figure, *paths in zip(figures, *formats, strict=True):
        for path in paths:
            save(figure, path)
            # The layout is settled, and solving it again would double the time.
            figure.set_layout_engine("none")
