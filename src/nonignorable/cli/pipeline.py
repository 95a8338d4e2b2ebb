"""This module runs the packaged workflow in the current folder."""

import os
import sys
from typing import NoReturn

from nonignorable.locations import WORKFLOW


def reproduce(arguments: list[str]) -> NoReturn:
    """Run the pipeline here. Further arguments go to Snakemake, and --slurm submits to Slurm."""
    os.execv(sys.executable, snakemake_command(arguments))


def resume(arguments: list[str]) -> NoReturn:
    """Finish a run that was interrupted, given the arguments that it was started with."""
    reproduce([*arguments, "--rerun-incomplete"])


def snakemake_command(arguments: list[str]) -> list[str]:
    words = [word for word in arguments if word != "--slurm"]
    if "--slurm" in arguments:
        words += ["--workflow-profile", str(WORKFLOW / "profiles" / "slurm")]
    return [sys.executable, "-m", "snakemake", "--snakefile", str(WORKFLOW / "Snakefile"), *words]


COMMANDS = {"reproduce": reproduce, "resume": resume}
