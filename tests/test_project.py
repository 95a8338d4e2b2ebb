"""The layering of the package, the environments, and the docs' examples."""

import ast
import doctest
import re

import numpy as np
import pytest

from nonignorable.analysis.mean import api
from nonignorable.pipeline.config import load_yaml
from tests.guides import FIGURES, GUIDES, run_guide
from tests.support import EXAMPLES, ROOT

PACKAGE = ROOT / "src" / "nonignorable"
DOCS = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "config" / "README.md"]
LAYERS = ["estimators", "files", "analysis", "store", "studies", "comparison", "report"]
LAYERS += ["pipeline", "cli"]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    forbidden = tuple(f"nonignorable.{name}" for name in LAYERS[LAYERS.index(layer) + 1 :])
    for path in (PACKAGE / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                assert node.level == 0, path
                assert not node.module.startswith(forbidden), path
            elif isinstance(node, ast.Import):
                assert not any(name.name.startswith("nonignorable") for name in node.names), path


def test_nothing_outside_a_studys_package_knows_its_name():
    for path in PACKAGE.rglob("*.py"):
        texts = {n.value for n in ast.walk(ast.parse(path.read_bytes())) if type(n) is ast.Constant}
        # The configuration has a section for each study.
        if path.parent.name not in ("ppma", "ppl") and path.name != "config.py":
            assert not texts & {"ppma", "ppl"}, path


def test_conda_pins_are_those_of_the_lock():
    *conda, pip = load_yaml(ROOT / "environment.yml")["dependencies"]
    pins = [pin.replace("-base", "").replace("=", "==") for pin in conda[1:] if "=" in pin]
    lock = [line.split()[0] for line in (ROOT / "requirements.txt").read_text().splitlines()]
    assert {*pins, pip["pip"][0]} <= set(lock)


@pytest.mark.parametrize("guide", GUIDES)
def test_the_guides_run_as_written_and_print_what_they_show(guide, tmp_path):
    shown, printed = (ROOT / "docs" / guide).read_text(), run_guide(guide, tmp_path)
    assert "```text" in shown
    assert guide not in FIGURES or (tmp_path / FIGURES[guide]).stat().st_size
    chaotic = False
    for old, new in zip(shown.splitlines(), printed.splitlines(), strict=True):
        # On another processor, rounding sends a Hamiltonian chain along another path.
        chaotic = old.startswith("selection-mnar") or (chaotic and old.startswith(" "))
        for word, now in zip(old.split(), new.split(), strict=True):
            word, now = word.strip("()").replace("−", "-"), now.strip("()").replace("−", "-")
            if word != now:
                digit = 10.0 ** -len(word.partition(".")[2])
                slack = {"rel": 0.4, "abs": 0.3} if chaotic else {"rel": 0.002, "abs": 2 * digit}
                assert float(now) == pytest.approx(float(word), **slack), new


def test_the_demonstration_of_the_theorem_shows_what_it_claims():
    shown = (ROOT / "docs/full-data-loss.md").read_text().split("```text\n")[1].split("```")[0]
    factor, new, own, means, full, observed = np.loadtxt(shown.splitlines(), skiprows=1).T
    assert np.all(np.diff(full) > 0) and np.ptp(observed) == 0 and np.ptp(means) < 0.11
    # Each of the first two terms gains the unseen outcomes' variance.
    for term in (new, own):
        assert term - term[0] == pytest.approx(factor**2 * (term[2] - term[0]), rel=0.05, abs=0.15)


def test_the_docstrings_example():
    assert doctest.testmod(api) == (0, 4)


@pytest.mark.parametrize(
    ("page", "names", "lines"),
    [
        ("extending.md", ["own.yaml", "weighting.py"], 30),
        ("workbench.md", ["followup.yaml", "followup.py"], 40),
        ("sweep.md", ["sweep.yaml", "sweep.py"], 60),
        ("criteria.md", ["criteria.yaml", "criteria.py"], 60),
    ],
)
def test_the_worked_examples_are_quoted_whole_and_are_short(page, names, lines):
    files = [(EXAMPLES / name).read_text() for name in names]
    assert all(text in (ROOT / "docs" / page).read_text() for text in files)
    assert "".join(files).count("\n") < lines


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_links_in_the_docs_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
