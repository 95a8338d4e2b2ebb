import shutil
import subprocess

import pytest

from nonignorable.presentation.latex import escaped, to_latex
from nonignorable.presentation.typeset import Table


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("ρ ≥ 0.5, β, σ²", r"$\rho$ $\geq$ 0.5, $\beta$, $\sigma$\textsuperscript{2}"),
        ("λ_A, C_∞, my_1", r"$\lambda_A$, $C_\infty$, my\_1"),
        ("Müller, e\u0301, x₁, µ", r"M\"{u}ller, \'{e}, x\textsubscript{1}, {$\mu$}"),
        ("中", "{[}U+4E2D]"),
    ],
)
def test_text_is_spelt_in_commands_that_need_no_package(text, latex):
    assert escaped(text) == latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_any_character_compiles_in_a_caption_and_at_the_start_of_a_row(tmp_path):
    points = [*range(0x500), *range(0x1E00, 0x2300), 0x4E2D, 0xFB01, 0xFF05, 0xFF3C, 0x1F600]
    groups = ["".join(map(chr, points[k : k + 30])) for k in range(0, len(points), 30)]
    tables = (to_latex(Table(text, ["a"], [[c] for c in text], 1), "t") for text in groups)
    body = "\\clearpage\n".join(tables)
    source = rf"\documentclass{{article}}\begin{{document}}\listoftables {body}\end{{document}}"
    (tmp_path / "all.tex").write_text(source, encoding="ascii")
    command = ["pdflatex", "-halt-on-error", "-draftmode", "all"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout[-1000:]
