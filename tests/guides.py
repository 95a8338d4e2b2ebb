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
GUIDES += ["sweep.md", "criteria.md"]
#: The figure that a guide makes and shows.
FIGURES = {
    "sweep.md": "sweep/figures/sweep-sweep-a.png",
    "criteria.md": "criteria/figures/picks.png",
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
            if guide in FIGURES:
                shutil.copy(
                    Path(scratch, FIGURES[guide]), (ROOT / "docs" / guide).with_suffix(".png")
                )
