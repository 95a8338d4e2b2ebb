"""This module writes tables for LaTeX, which compile with no package whatever text they hold."""

import re
import unicodedata

from nonignorable.presentation.typeset import SUBSCRIPTED, Table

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
    """Write a float. LaTeX numbers it, so the caption loses its own number."""
    caption = re.sub(r"^Table \S+\. ", "", table.caption)
    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in (table.header, *table.rows))
    alignment = "l" * table.labels + "r" * (len(table.header) - table.labels)
    lines = [
        r"\begin{table}[htbp]",
        r"\small",
        rf"\caption{{{escaped(caption)}}}",
        rf"\label{{{label}}}",
        r"\medskip",
        r"\centering",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\hline",
        header,
        r"\hline",
        *rows,
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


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
