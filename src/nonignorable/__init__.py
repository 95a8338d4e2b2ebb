"""Sensitivity analysis and model comparison for data missing not at random."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nonignorable.analysis.dropout.api import compare_dropout_models
    from nonignorable.analysis.dropout.result import DropoutResult
    from nonignorable.analysis.effect.api import treatment_effect
    from nonignorable.analysis.effect.result import EffectResult
    from nonignorable.analysis.mean.api import sensitivity_of_mean
    from nonignorable.analysis.mean.result import MeanResult
    from nonignorable.analysis.pooling import pool
    from nonignorable.errors import (
        ConvergenceWarning,
        InputError,
        ReadingWarning,
        UnstableResultWarning,
    )
    from nonignorable.files.formats import read_table
    from nonignorable.pipeline.simulated_data import simulate_sample
    from nonignorable.studies.ppma.performance import paired_differences
    from nonignorable.studies.replicates import load_replicates, refit_replicate

__all__ = [
    "ConvergenceWarning",
    "DropoutResult",
    "EffectResult",
    "InputError",
    "MeanResult",
    "ReadingWarning",
    "UnstableResultWarning",
    "compare_dropout_models",
    "load_replicates",
    "paired_differences",
    "pool",
    "read_table",
    "refit_replicate",
    "sensitivity_of_mean",
    "simulate_sample",
    "treatment_effect",
]

# Imported on first use, so that the pipeline's many jobs do not each load pandas and formulaic.
_MODULES = {
    "ConvergenceWarning": "errors",
    "DropoutResult": "analysis.dropout.result",
    "EffectResult": "analysis.effect.result",
    "InputError": "errors",
    "MeanResult": "analysis.mean.result",
    "ReadingWarning": "errors",
    "UnstableResultWarning": "errors",
    "compare_dropout_models": "analysis.dropout.api",
    "load_replicates": "studies.replicates",
    "paired_differences": "studies.ppma.performance",
    "pool": "analysis.pooling",
    "read_table": "files.formats",
    "refit_replicate": "studies.replicates",
    "sensitivity_of_mean": "analysis.mean.api",
    "simulate_sample": "pipeline.simulated_data",
    "treatment_effect": "analysis.effect.api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
