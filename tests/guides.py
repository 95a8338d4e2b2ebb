"""Running the guides as written. `python -m tests.guides` rewrites their output and figures."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import EXAMPLES, ROOT

GUIDES = ["mean.md", "surveys.md", "dropout.md", "effect.md", "workbench.md", "full-data-loss.md"]
GUIDES += ["sweep.md", "criteria.md", "inspecting.md"]
#: The figures that each guide's commands make, and their names in docs/figures/.
FIGURES = {
    "mean.md": {"income.png": "mean.png"},
    "surveys.md": {"insured.png": "surveys.png"},
    "dropout.md": {"trial.png": "dropout.png"},
    "effect.md": {"effect.png": "effect.png", "grid.png": "tipping-grid.png"},
    "sweep.md": {"sweep/figures/nested-loop-sweep-a.png": "sweep.png"},
    "criteria.md": {"criteria/figures/picks.png": "criteria.png"},
}
#: A block of code, and the block of output that may follow it.
_BLOCK = re.compile(r"(```(sh|python)\n(.*?)```\n)(?:\n```text\n(.*?)```\n)?", re.DOTALL)


def run_guide(name, folder):
    """The guide with the output that its code prints now."""
    shutil.copytree(EXAMPLES, folder / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def rerun(block):
        whole, language, code, shown = block.groups()
        program = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}[language]
        printed = subprocess.check_output(
            [*program, code], cwd=folder, env=os.environ | {"PATH": path}, text=True
        )
        return whole if shown is None else f"{whole}\n```text\n{printed}```\n"

    return _BLOCK.sub(rerun, (ROOT / "docs" / name).read_text())


if __name__ == "__main__":
    for guide in sys.argv[1:] or GUIDES:
        with tempfile.TemporaryDirectory() as scratch:
            (ROOT / "docs" / guide).write_text(run_guide(guide, Path(scratch)))
            for made, name in FIGURES.get(guide, {}).items():
                shutil.copy(Path(scratch, made), ROOT / "docs/figures" / name)
