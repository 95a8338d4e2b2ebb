"""The commands that run the packaged workflow in the current folder."""

import os
import re
import sys
from pathlib import Path
from typing import NoReturn

import platformdirs

from nonignorable.errors import InputError
from nonignorable.locations import WORKFLOW

#: Of each of these options Snakemake would keep only the last, so we join them.
_JOINED = {"-C": "--config", "--config": "--config"}
_JOINED |= {"--configfile": "--configfile", "--configfiles": "--configfile"}


def reproduce(arguments: list[str]) -> NoReturn:
    """Run the pipeline here. Further arguments go to Snakemake, and --slurm submits to Slurm."""
    os.execve(sys.executable, snakemake_command(arguments), snakemake_environment())


def resume(arguments: list[str]) -> NoReturn:
    """Finish a run that was interrupted, given the arguments that it was started with."""
    reproduce(["--rerun-incomplete", *arguments])


def snakemake_command(arguments: list[str]) -> list[str]:
    """Spell the command that runs the workflow with these arguments."""
    words, lists = _without_lists([word for word in arguments if word != "--slurm"])
    # Later profiles override earlier ones, so a site's come after ours.
    profiles = [str(WORKFLOW / "profiles" / ("slurm" if "--slurm" in arguments else "default"))]
    if not any(word.startswith("--profile") for word in words):
        profiles += filter(None, [os.environ.get("SNAKEMAKE_PROFILE")])
    start = [word for profile in profiles if profile != "none" for word in ("--profile", profile)]
    # Snakemake would take any folder named default for a profile.
    local = Path("profiles/default")
    is_users = local.is_dir() and local.resolve().parent != (WORKFLOW / "profiles").resolve()
    start += ["--workflow-profile", str(local) if is_users else "none"]
    # With -P, a file such as random.py in the working folder hides none of Python's own.
    program = [sys.executable, "-P", "-m", "snakemake"]
    return [*program, *lists, "--snakefile", str(WORKFLOW / "Snakefile"), *start, *words]


def snakemake_environment() -> dict[str, str]:
    """Give Snakemake a cache in the working folder if the user's cannot be written."""
    cache = Path(platformdirs.user_cache_dir())
    nearest = next(folder for folder in (cache, *cache.parents) if folder.exists())
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        return dict(os.environ)
    return {**os.environ, "XDG_CACHE_HOME": str(Path(".snakemake/cache").resolve())}


def _without_lists(words: list[str]) -> tuple[list[str], list[str]]:
    """Take out every --config and --configfile, and give each once with all its values."""
    rest: list[str] = []
    values: dict[str, list[str]] = {}
    option = None
    for word in words:
        if word.startswith("-"):
            name, _, value = word.partition("=")
            if option := _JOINED.get(name):
                values.setdefault(option, []).extend(filter(None, [value]))
                continue
        if option == "--configfile" or (option and "=" in word):
            values[option].append(word)
        else:
            rest.append(word)
    for name in values.get("--configfile", []):
        if not Path(name).is_file():
            raise InputError(f"--configfile: there is no file {name}. Targets go before options.")
    if "--config" in values:
        values["--config"] = list(map(_nested, values["--config"]))
    return rest, [word for option, given in values.items() for word in (option, *given)]


def _nested(setting: str) -> str:
    """Turn ppma.sample_sizes=[50] into ppma={sample_sizes: [50]}, which Snakemake can read."""
    name, _, value = setting.partition("=")
    first, *inner = name.split(".")
    if not re.fullmatch(r"[A-Za-z_][\w-]*\w", first):
        raise InputError(f"--config: there is no setting {first}. config/defaults.yaml lists them.")
    for key in reversed(inner):
        value = f"{{{key}: {value}}}"
    return f"{first}={value}"


COMMANDS = {"reproduce": reproduce, "resume": resume}
