import subprocess
from pathlib import Path

import numpy as np


def trimmed(y, x, z, lam, rng):
    """Hand the respondents' outcomes to R, with a seed from rng."""
    command = ["Rscript", Path(__file__).with_suffix(".R"), str(rng.integers(2**31))]
    outcomes = " ".join(map(str, y[~np.isnan(y)]))
    printed = subprocess.check_output(command, input=outcomes, text=True)
    return [float(word) for word in printed.split()]
