"""Running the packaged workflow in the current folder."""

import os
import subprocess
import sys
from typing import NoReturn

from nonignorable.errors import InputError
from nonignorable.locations import WORKFLOW
from nonignorable.pipeline import locks


def reproduce(arguments: list[str]) -> NoReturn:
    """Run the pipeline here. Further arguments go to Snakemake, and --slurm submits to Slurm."""
    os.execv(sys.executable, snakemake_command(arguments))


def resume(arguments: list[str]) -> NoReturn:
    """Finish a run that was interrupted, given the arguments that it was started with."""
    if any(word == "-d" or word.startswith("--directory") for word in arguments):
        raise InputError("Run resume in the run's own folder, without --directory.")
    # Holding this shows that no live run owns Snakemake's lock.
    held = locks.hold(locks.LIVE_RUNS)
    unlock = subprocess.run(
        [*snakemake_command(arguments), "--unlock"], capture_output=True, text=True
    )
    os.close(held)
    if unlock.returncode:
        raise InputError(unlock.stderr.strip())
    reproduce([*arguments, "--rerun-incomplete"])


def snakemake_command(arguments: list[str]) -> list[str]:
    words = [word for word in arguments if word != "--slurm"]
    if "--slurm" in arguments:
        words += ["--workflow-profile", str(WORKFLOW / "profiles" / "slurm")]
    return [sys.executable, "-m", "snakemake", "--snakefile", str(WORKFLOW / "Snakefile"), *words]


COMMANDS = {"reproduce": reproduce, "resume": resume}
