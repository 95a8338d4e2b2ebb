"""`python -m tests.headline RESULTS` fails unless the README's counts are those of a full run."""

import re
import sys
from pathlib import Path

import pandas as pd

README = Path(__file__).parents[1] / "README.md"
#: On another processor, rounding can tip a choice in a replicate. With one imitated as
#: CONTRIBUTING.md describes, two z moved by over 0.02, the larger by 0.31, and no verdict changed.
#: So a count may be off by two, and only if that many of its z are near the limit of 3.
TIPPED, NEAR = 2, 0.5
#: Where the README gives each count, and which of a file's numbers it counts.
CLAIMS = [
    (r"\(PPMA\) \| \*\*([\d,]+) of", "ppma", "verdict == 'agrees'"),
    (r"\(PPMA\) \| \*\*[\d,]+ of ([\d,]+)", "ppma", "z == z"),
    (r"\(PPL\) \| \*\*([\d,]+) of", "ppl", "verdict == 'agrees'"),
    (r"\(PPL\) \| \*\*[\d,]+ of ([\d,]+)", "ppl", "z == z"),
    (r"Another (\d+) of the second", "ppl", "verdict == 'explained'"),
    (r"also gives (\d+) standard", "ppl-sd", "z == z"),
    (r"Of those, (\d+) agree", "ppl-sd", "verdict == 'agrees'"),
    (r"agree and (\d+) are explained", "ppl-sd", "verdict == 'explained'"),
    (r"For (\d+) of the first", "ppma", "calibrated and verdict == 'agrees'"),
    (r"and (\d+) of the second's", "ppl", "calibrated and verdict in ['agrees', 'explained']"),
]


def faults(readme, results):
    """Each count of the README that the run in `results` contradicts."""
    text, found = " ".join(readme.split()), []
    for pattern, name, condition in CLAIMS:
        numbers = pd.read_csv(Path(results, "comparison", f"{name}.csv"))
        count = len(numbers.query(condition))
        near = (numbers[["z", "as_printed_z"]].abs() - 3).abs().lt(NEAR).any(axis=1).sum()
        slack = min(near, TIPPED) if "verdict" in condition else 0
        match = re.search(pattern, text)
        if not match or abs(int(match[1].replace(",", "")) - count) > slack:
            said = match[0] if match else f"nothing like {pattern}"
            found.append(f"README.md says {said!r}, and the run gives {count} (± {slack}).")
    return found


if __name__ == "__main__":
    if wrong := faults(README.read_text(), sys.argv[1]):
        sys.exit("\n".join(wrong))
    print(f"The README's {len(CLAIMS)} counts are this run's.")
