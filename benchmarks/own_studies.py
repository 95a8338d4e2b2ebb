"""A user's own studies, against a plain Python loop over the same functions."""

import shutil
import tempfile
from pathlib import Path

from benchmarks import own_functions as own
from benchmarks.ppma import compile_kernels, reproduce
from benchmarks.timing import cost_of
from tests.support import configure


def entry(function, **keys):
    return {"file": "mine.py", "function": function, **keys}


def against_loop(settings, loop, edited):
    compile_kernels()
    with tempfile.TemporaryDirectory() as name:
        folder = configure(Path(name), settings)
        file = Path(shutil.copy(own.__file__, folder / "mine.py"))
        # The loops find the methods by name, which would make every edit rerun them all.
        file.write_text(file.read_text().partition("def sweep_loop")[0])
        shutil.copy(own.__file__, folder / "plain.py")
        before = cost_of("plain", loop, folder=folder).cpu_seconds
        run = reproduce(folder, "--cores", 2)
        plain = (before + cost_of("plain", loop, folder=folder).cpu_seconds) / 2
        file.write_text(file.read_text().replace(edited, edited + " + 0"))
        again = reproduce(folder, "--cores", 2)
    yield f"{run.cpu_seconds:.1f} s / {plain:.1f} s = {run.cpu_seconds / plain:.1f}"
    yield f"{run.seconds:.1f} s on two cores, and {again.seconds:.1f} s after one function's edit"


def sweep():
    """CPU time of 24 cells, four cheap methods and 1,000 replications, with the report"""
    ppma = {"designs": ["own"], "builtin": [], "sample_sizes": own.SIZES}
    ppma["scenarios"] = {"own": entry("draw", true_mean=3, vary=own.VARY)}
    ppma["methods"] = {name: entry(name, uses_lambda=False) for name in own.METHODS}
    yield from against_loop({"ppma": ppma, "ppl": {"truths": []}}, "sweep_loop", "return x.mean()")


def criteria():
    """CPU time of six settings, two models, two criteria and 200 replications, with the report"""
    models = {
        "narrow": entry("model", options={"sd": 1}),
        "wide": entry("model", options={"sd": 1.5}),
    }
    ppl = {"truths": ["own"], "own_truths": {"own": entry("trial", vary={"pull": own.PULLS})}}
    ppl |= {"models": list(models), "own_models": models, "sample_sizes": own.TRIAL_SIZES}
    ppl |= {"criteria": {name: entry(name) for name in ("waic", "lpml")}, "draws": own.DRAWS}
    yield from against_loop(
        {"ppma": {"designs": []}, "ppl": ppl}, "criteria_loop", "ddof=1)).sum()"
    )
