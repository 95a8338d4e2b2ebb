"""Sensitivity analysis and model comparison for data that are missing not at random."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nonignorable.analysis.dropout.api import compare_dropout_models
    from nonignorable.analysis.dropout.result import DropoutResult
    from nonignorable.analysis.mean.api import sensitivity_of_mean
    from nonignorable.analysis.mean.result import MeanResult
    from nonignorable.errors import ConvergenceWarning, InputError, UnstableResultWarning
    from nonignorable.files.formats import read_table
    from nonignorable.studies.replicates import load_replicates

__all__ = [
    "ConvergenceWarning",
    "DropoutResult",
    "InputError",
    "MeanResult",
    "UnstableResultWarning",
    "compare_dropout_models",
    "load_replicates",
    "read_table",
    "sensitivity_of_mean",
]

# Imported on first use, so that the pipeline's many jobs do not each load pandas and formulaic.
_MODULES = {
    "DropoutResult": "analysis.dropout.result",
    **dict.fromkeys(["ConvergenceWarning", "InputError", "UnstableResultWarning"], "errors"),
    "MeanResult": "analysis.mean.result",
    "compare_dropout_models": "analysis.dropout.api",
    "load_replicates": "studies.replicates",
    "read_table": "files.formats",
    "sensitivity_of_mean": "analysis.mean.api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
