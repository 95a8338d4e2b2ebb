"""The rows of a method that a user wrote."""

import importlib.util
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from nonignorable.errors import InputError
from nonignorable.estimators.interval import Estimate
from nonignorable.studies.jobs import Job, Rows
from nonignorable.studies.ppma.methods import Replicate
from nonignorable.studies.ppma.simulate import run_job


def simulate(job: Job) -> Rows:
    method, lam = job.settings["method"], job.settings["lambda"]
    function = load_function(Path(method["file"]), method["function"])

    def fit(data: Replicate, rng: np.random.Generator) -> Estimate:
        assumed = math.nan if lam is None else float(lam)
        result = function(data.sample.y.copy(), data.x.copy(), data.sample.z.copy(), assumed, rng)
        if np.shape(result) not in ((2,), (4,)):
            raise TypeError("a method returns (estimate, se) or (estimate, se, lower, upper)")
        numbers = [float(number) for number in result]
        return data.interval(*numbers) if len(numbers) == 2 else Estimate(*numbers)

    return run_job(job, {(method["name"], lam): fit})


def load_function(file: Path, name: str) -> Callable[..., Any]:
    spec: Any = importlib.util.spec_from_file_location("nonignorable_user_method", file)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(file.resolve().parent))
    # Compiled from the text, since cached bytecode can miss a quick edit of the same length.
    exec(compile(file.read_bytes(), file, "exec"), module.__dict__)
    if not callable(getattr(module, name, None)):
        raise InputError(f"{file} defines no function {name}.")
    return getattr(module, name)
