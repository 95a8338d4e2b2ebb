"""The trial of a study report, beside R's mmrm."""

import os
import shutil
import subprocess
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from nonignorable import treatment_effect

_IN_R = """
d <- transform(read.csv(commandArgs(TRUE)), week = factor(week), patient = factor(patient))
fit <- function() summary(mmrm::mmrm(change ~ (arm + baseline) * week + us(week | patient), d,
  method = "Kenward-Roger", vcov = "Kenward-Roger-Linear"))
cat(median(replicate(6, sum(system.time(fit())[1:2]))[-1]))
"""


def seconds(data, **options):
    layout = {"subject": "patient", "time": "week", "outcome": "change", "baseline": "baseline"}
    call = partial(treatment_effect, data, arm="arm", **layout | options)
    return np.median(
        timeit.repeat(lambda: call().effects, timer=time.process_time, number=1, repeat=6)[1:]
    )


def against_mmrm():
    """CPU time on the antidepressant trial, once loaded"""
    if "NONIGNORABLE_DATA" not in os.environ or not shutil.which("Rscript"):
        yield "skipped: it needs NONIGNORABLE_DATA, and Rscript with the package mmrm"
        return
    file = Path(os.environ["NONIGNORABLE_DATA"]) / "antidepressant.csv"
    data, theirs = pd.read_csv(file), float(subprocess.check_output(["Rscript", "-e", _IN_R, file]))
    ours = seconds(data, variances="kenward-roger")
    yield f"Kenward-Roger: {ours:.3f} s; mmrm {theirs:.3f} s; ratio {ours / theirs:.2f}"
    options = {
        "constant_covariates": "sex + C(site)",
        "variances": ["kenward-roger", "jackknife", "rubin"],
    }
    copies = pd.concat(data.assign(patient=data["patient"] + 10**6 * k) for k in range(10))
    once, tenfold = seconds(data, **options), seconds(copies, **options)
    yield f"every assumption and variance, with constant covariates: {once:.2f} s"
    yield f"ten times the subjects: {tenfold:.2f} s, {tenfold / once:.1f} times as long"
