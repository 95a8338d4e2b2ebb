"""The layering of the package, the environments, and the docs' examples."""

import ast
import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from nonignorable.analysis.mean import api
from nonignorable.pipeline.config import load_yaml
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


@pytest.mark.parametrize("guide", ["mean.md", "dropout.md"])
def test_the_guides_run_as_written(guide, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    text = (ROOT / "docs" / guide).read_text()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = ""
    for language, program in {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}.items():
        code = "\n".join(re.findall(f"```{language}\n(.*?)```", text, re.DOTALL))
        assert code
        printed += subprocess.check_output(
            [*program, code], cwd=tmp_path, env=os.environ | {"PATH": path}, text=True
        )
    shown = re.search("```text\n(.*)\n", text)[1]
    assert shown in printed


def test_the_docstrings_example():
    assert doctest.testmod(api) == (0, 4)


def test_the_worked_example_is_quoted_whole_and_is_under_30_lines():
    files = [(EXAMPLES / name).read_text() for name in ("own.yaml", "weighting.py")]
    assert all(text in (ROOT / "docs" / "extending.md").read_text() for text in files)
    assert "".join(files).count("\n") < 30


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_links_in_the_docs_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
