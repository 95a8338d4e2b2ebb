"""Tables for LaTeX, which compile whatever text they hold, and keep within the page."""

import functools
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from nonignorable.presentation.typeset import SUBSCRIPTED, Table, unnumbered

#: Each size of type, and the width of a standard article's text in it, in ems. A table takes the
#: first in which it fits, with at least `_LEAST_GAP` ems between its columns.
_PAGE_WIDTHS, _LEAST_GAP, _USUAL_GAP = (
    {"small": 35.5, "footnotesize": 38.6, "scriptsize": 43.0},
    0.6,
    1.3,
)
#: A page has this many lines of a table, its caption included.
_PAGE_LINES = 42
#: The width of some characters in ems. Other capitals and symbols are about 0.75, and the rest 0.5.
_WIDTHS = {
    **dict.fromkeys(".,il", 0.28),
    **dict.fromkeys(" -", 0.34),
    **dict.fromkeys("()frst", 0.39),
}
_WIDTHS |= {**dict.fromkeys("−&<>+=×#", 0.78), "∞": 1.0, **dict.fromkeys("%mwMW", 0.88)}
#: What follows this in a number takes up space, and is not printed.
_PADDING = "\ue000"
_TEXT = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    # At the start of a row, these would be read as options of the line break before it.
    **{"[": "{[}", "*": "{*}"},
    **{"–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "…": r"\dots{}"},
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}"},
    **{"ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}"},
    **{"§": r"\S{}", "£": r"\pounds{}", "€": r"\texteuro{}", "†": r"\dag{}", "⁄": "/"},
}
_LOWER_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma "
    "sigma tau upsilon varphi chi psi omega"
)
_UPPER_GREEK = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_SIGNS = (
    "infty times div pm mp cdot leq geq neq approx sim simeq equiv propto ll gg in notin subset "
    "cup cap sum prod int surd partial nabla perp mid rightarrow leftarrow leftrightarrow "
    "Rightarrow forall exists ell"
)
_MATHEMATICS = {
    character: "\\" + name
    for characters, names in [
        ("αβγδεζηθικλμνξπρςστυφχψω", _LOWER_GREEK),
        ("ΓΔΘΛΞΠΣΥΦΨΩ", _UPPER_GREEK),
        ("∞×÷±∓·≤≥≠≈∼≃≡∝≪≫∈∉⊂∪∩∑∏∫√∂∇⊥∣→←↔⇒∀∃ℓ", _SIGNS),
    ]
    for character, name in zip(characters, names.split(), strict=True)
}
_MATHEMATICS |= {"−": "-", "°": r"{}^\circ", "′": "{}'"}
#: LaTeX has no commands for the Greek letters that look like Latin ones.
_TEXT |= dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
#: The command for each combining accent.
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def to_latex(table: Table, label: str) -> str:
    """Write a float or, for more than a page, a longtable. One that is too wide comes in parts.

    LaTeX numbers it, so the caption loses its own number.
    """
    table = table._replace(caption=unnumbered(table.caption))
    if table.is_flexible:
        parts = min((_split(_aligned(each)) for each in (table, _stacked(table))), key=len)
    else:
        parts = [table] if _gap(table, _PAGE_WIDTHS["scriptsize"]) >= _LEAST_GAP else _split(table)
    # The supplements' tables have long captions, and are known to fit a page with them.
    caption_lines = len(table.caption) // 70 * table.is_flexible
    is_long = len(parts[0].rows) + len(table.spans) + caption_lines + 4 > _PAGE_LINES
    lines = [r"% This table is longer than a page, and needs \usepackage{longtable}."] * is_long
    sizes = (
        size
        for size, width in _PAGE_WIDTHS.items()
        if all(_gap(p, width) >= _LEAST_GAP for p in parts)
    )
    size = next(sizes, "scriptsize")
    for k, part in enumerate(parts):
        padding = min(max(_gap(part, _PAGE_WIDTHS[size]), _LEAST_GAP), _USUAL_GAP) / 2
        settings = [f"\\{size}", rf"\setlength{{\tabcolsep}}{{{padding:.2f}em}}"]
        caption = rf"\caption{{{escaped(table.caption)}}}\label{{{label}}}"
        if k:
            caption = rf"\caption[]{{Continued: part {k + 1} of {len(parts)}.}}"
            settings.append(r"\addtocounter{table}{-1}")
        lines += (_longtable if is_long else _float)(part, caption, settings)
    return "\n".join(lines) + "\n"


def _float(table: Table, caption: str, settings: list[str]) -> list[str]:
    return [
        r"\begin{table}[htbp]",
        *settings,
        caption,
        r"\medskip",
        r"\centering",
        rf"\begin{{tabular}}{{{_alignment(table)}}}",
        *_head(table),
        *(rf"{_line(row, table.labels)} \\" for row in table.rows),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]


def _longtable(table: Table, caption: str, settings: list[str]) -> list[str]:
    # A page breaks only before a row that has all its labels.
    ends = [r"\\" if row[0] else r"\\*" for row in table.rows[1:]]
    return [
        r"\begingroup",
        *settings,
        r"\setlength{\LTcapwidth}{\linewidth}",
        rf"\begin{{longtable}}{{{_alignment(table)}}}",
        rf"{caption} \\",
        *_head(table),
        r"\endfirsthead",
        r"\caption[]{Continued.} \\",
        *_head(table),
        r"\endhead",
        r"\hline",
        r"\endfoot",
        *(
            f"{_line(row, table.labels)} {end}"
            for row, end in zip(table.rows, [*ends, r"\\"], strict=True)
        ),
        r"\end{longtable}",
        r"\endgroup",
    ]


def _alignment(table: Table) -> str:
    return "@{}" + "l" * table.labels + "r" * (len(table.header) - table.labels) + "@{}"


def _head(table: Table) -> list[str]:
    lines = [r"\hline"]
    for level in range(len(table.spans)):
        cells = (
            rf"\multicolumn{{{count}}}{{c}}{{{escaped(text)}}}"
            for text, count in table.merged(level)
        )
        # Unlike \cline, these rules leave a gap between neighbouring headings.
        rules = " & ".join(
            rf"\multicolumn{{{count}}}{{c}}{{\hrulefill}}" if text else "&" * (count - 1)
            for text, count in table.merged(level)
        )
        lines += [rf"{' & '.join(cells)} \\[-2ex]", rf"{rules} \\"]
    header = [
        escaped(text[0])
        if len(text) == 1
        else r"\shortstack[r]{{\rule{{0pt}}{{2.4ex}}{}\\{}}}".format(*map(escaped, text))
        for text in (_heading_lines(table, k) for k in range(len(table.header)))
    ]
    return [*lines, rf"{' & '.join(header)} \\", r"\hline"]


def _line(row: Sequence[str], labels: int) -> str:
    cells = [(text, "", "") for text in row[:labels]] + [
        text.partition(_PADDING) for text in row[labels:]
    ]
    return " & ".join(
        escaped(text) + (rf"\phantom{{{pad}}}" if pad else "") for text, _, pad in cells
    )


def _heading_lines(table: Table, column: int) -> list[str]:
    """Break a heading in two if it is wider than its numbers."""
    words = re.split(r"(?<=\w-)(?=\w)|(?<= )", table.header[column])
    widest = max((_width(row[column]) for row in table.rows), default=0)
    is_narrow = len(words) < 2 or _width(table.header[column]) < widest + 1
    if is_narrow or column < table.labels or not table.is_flexible:
        return [table.header[column]]
    breaks = (["".join(words[:k]).strip(), "".join(words[k:])] for k in range(1, len(words)))
    return min(breaks, key=lambda lines: max(map(_width, lines)))


@functools.cache
def _width(text: str) -> float:
    return sum(
        _WIDTHS.get(c, 0.75 if c.isupper() or not c.isascii() else 0.5)
        for c in text.replace(_PADDING, "")
    )


def _gap(table: Table, page: float) -> float:
    """Estimate the space that a page of this width leaves for each gap between columns."""
    widths = [
        max(map(_width, [*_heading_lines(table, k), *(row[k] for row in table.rows)]))
        for k in range(len(table.header))
    ]
    for level in reversed(range(len(table.spans))):
        end = 0
        for text, count in table.merged(level):
            start, end = end, end + count
            widths[end - 1] += max(
                _width(text) - sum(widths[start:end]) - _LEAST_GAP * (count - 1), 0
            )
    return (page - sum(widths)) / max(len(widths) - 1, 1)


def _aligned(table: Table) -> Table:
    """Pad each column's numbers on the right, so that their decimal points stand in line."""
    columns = [list(column) for column in zip(*table.rows, strict=True)]
    for column in columns[table.labels :]:
        tails = [
            Counter(re.sub(r"\d", "0", re.sub(r"^\(?−?\d+|^n/a", "", text))) for text in column
        ]
        longest: Counter[str] = Counter()
        for tail in tails:
            longest |= tail
        for k, tail in enumerate(tails):
            if column[k] not in ("", "n/a") and (short := "".join((longest - tail).elements())):
                column[k] += _PADDING + short.replace(" ", "~")
    return table._replace(rows=list(zip(*columns, strict=True)))


def _stacked(table: Table) -> Table:
    """Put each error under its estimate, which halves the width."""
    rows = []
    for row in table.rows:
        cells = [text.partition(" ") for text in row[table.labels :]]
        rows.append([*row[: table.labels], *(value for value, _, _ in cells)])
        if any(error for _, _, error in cells):
            rows.append([*[""] * table.labels, *(error for _, _, error in cells)])
    return table._replace(rows=rows)


def _split(table: Table) -> list[Table]:
    """Divide the columns of numbers among parts that fit, between spanning headings if possible."""

    def part(columns: list[int]) -> Table:
        kept = [*range(table.labels), *columns]
        header, *rows = (
            [row[k] for k in kept] for row in (table.header, *table.spans, *table.rows)
        )
        return table._replace(
            header=header, spans=rows[: len(table.spans)], rows=rows[len(table.spans) :]
        )

    def fits(columns: list[int]) -> bool:
        return _gap(part(columns), _PAGE_WIDTHS["footnotesize"]) >= _LEAST_GAP

    numbers = range(table.labels, len(table.header))
    parts: list[list[int]] = [[]]
    for _, same in itertools.groupby(numbers, (table.spans or [table.header])[0].__getitem__):
        group = list(same)
        # A heading that is too wide by itself is divided evenly.
        divisions = (np.array_split(group, count) for count in range(1, len(group) + 1))
        even = ([block.tolist() for block in blocks] for blocks in divisions)
        for block in next((each for each in even if all(map(fits, each))), [[k] for k in group]):
            if parts[-1] and not fits(parts[-1] + block):
                parts.append([])
            parts[-1] += block
    return list(map(part, parts))


def escaped(text: str) -> str:
    """Spell `text` in ASCII. A character that LaTeX's own fonts lack is given by its code."""
    parts = SUBSCRIPTED.split(" ".join(text.split()))
    return "".join(
        "${}_{}$".format(*(_MATHEMATICS.get(each, each) for each in part.split("_")))
        if k % 2
        else "".join(map(_spelt, re.findall(".[\u0300-\u036f]*", part)))
        for k, part in enumerate(parts)
    )


def _spelt(letter: str) -> str:
    """Spell one character, with any combining accents that follow it."""
    letter = unicodedata.normalize("NFC", letter)
    if letter in _TEXT or (letter.isascii() and letter.isprintable()):
        return _TEXT.get(letter, letter)
    if letter in _MATHEMATICS:
        return f"${_MATHEMATICS[letter]}$"
    plain = unicodedata.normalize("NFKD", letter)
    if plain[-1] in _ACCENTS and len(plain) > 1:
        return rf"\{_ACCENTS[plain[-1]]}{{{_spelt(plain[:-1])}}}"
    if plain != letter and not any(map(unicodedata.combining, plain)):
        kind = unicodedata.decomposition(letter[0]).partition(" ")[0]
        command = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}.get(kind, "")
        return command + "{" + "".join(map(_spelt, plain)) + "}"
    return "".join(f"{{[}}U+{ord(character):04X}]" for character in letter)
