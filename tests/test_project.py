"""The layering of the package, the environments, and the docs' examples."""

import ast
import doctest
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import nonignorable
from nonignorable.pipeline.config import load_yaml
from tests import api_page
from tests.guides import FIGURES, GUIDES, run_guide
from tests.support import EXAMPLES, ROOT

PACKAGE = ROOT / "src" / "nonignorable"
DOCS = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "config" / "README.md"]
WHOLE_STUDIES = ("workbench.md", "inspecting.md", "sweep.md", "criteria.md")
LAYERS = ["estimators", "presentation", "files", "analysis", "store", "studies", "comparison"]
LAYERS += ["report", "pipeline", "cli"]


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


@pytest.mark.parametrize("layer", ["store", "comparison", "report"])
def test_the_layers_that_serve_any_study_import_no_particular_one(layer):
    for path in (PACKAGE / layer).rglob("*.py"):
        assert not re.search(r"nonignorable\.studies\.(ppma|ppl)\b", path.read_text()), path


def test_conda_installs_the_versions_of_the_lock():
    *conda, pip = load_yaml(ROOT / "environment.yml")["dependencies"]
    pins = [pin.replace("-base", "").replace("=", "==") for pin in conda[1:] if "=" in pin]
    lock = [line.split()[0] for line in (ROOT / "requirements.txt").read_text().splitlines()]
    assert set(pins) <= set(lock)
    assert "--requirement requirements.txt" in pip["pip"]


@pytest.mark.parametrize(
    "guide", [pytest.param(g, marks=[pytest.mark.slow] * (g in WHOLE_STUDIES)) for g in GUIDES]
)
def test_the_guides_run_as_written_and_print_what_they_show(guide, tmp_path):
    shown, printed = (ROOT / "docs" / guide).read_text(), run_guide(guide, tmp_path)
    assert "```text" in shown
    for made, name in FIGURES.get(guide, {}).items():
        assert (tmp_path / made).stat().st_size and f"figures/{name}" in shown
    for source in re.findall(r"(?s)```latex\n(.*?)```", shown) if shutil.which("pdflatex") else []:
        (tmp_path / "paper.tex").write_text(source)
        command = ["pdflatex", "-halt-on-error", "paper"]
        assert b"Overfull" not in subprocess.check_output(command, cwd=tmp_path, input=b"")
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


@pytest.mark.parametrize(
    "name", ["sensitivity_of_mean", "compare_dropout_models", "treatment_effect", "pool"]
)
def test_the_docstrings_examples_print_what_they_show(name):
    function = getattr(nonignorable, name)
    (examples,) = doctest.DocTestFinder().find(function, globs={"np": np, "pd": pd, name: function})
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted and not failed


def test_the_api_page_has_every_public_name_and_its_present_docstring():
    shown = api_page.PAGE.read_text()
    assert shown == api_page.page(), "Run python -m tests.api_page"
    assert [name for name in nonignorable.__all__ if f"### {name}\n" not in shown] == []


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("extending.md", ["own.yaml", "weighting.py", "trimmed.py", "trimmed.R"]),
        ("workbench.md", ["followup.yaml", "followup.py"]),
        ("sweep.md", ["sweep.yaml", "sweep.py"]),
        ("criteria.md", ["criteria.yaml", "criteria.py"]),
    ],
)
def test_the_worked_examples_are_quoted_whole(page, names):
    for name in names:
        assert (EXAMPLES / name).read_text() in (ROOT / "docs" / page).read_text(), name


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_links_in_the_docs_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], file
