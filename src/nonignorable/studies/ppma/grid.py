"""The cells of the PPMA study that a configuration asks for, and the tables that they fill."""

import itertools
from typing import Any

from nonignorable.studies.ppma import scenarios
from nonignorable.studies.ppma.design import lambda_label

# The name of each kind of shard, which is its path under shards/ without the ending.
_CELL = "scenario-{scenario}/mechanism-{mechanism}/n-{n}"
PPMA_SHARD = f"ppma/{_CELL}/lambda-{{lambda_a}}"
METHOD_SHARD = f"{PPMA_SHARD}.method-{{method}}"
LAMBDA_FREE_METHOD_SHARD = f"ppma/{_CELL}/method-{{method}}"
AUDIT_SHARD = f"audit/{_CELL}/lambda-{{lambda_a}}"


class PpmaGrid:
    def __init__(self, options: dict[str, Any], science: dict[str, Any], printed: bool) -> None:
        """`options` is the study's part of the configuration, and `science` its scenarios."""
        self.science = science
        self.catalogue = scenarios.catalogue(science, options["scenarios"], printed)
        self.designs = scenarios.choose(self.catalogue, options["designs"])
        self.sample_sizes = sorted(options["sample_sizes"])
        self.lambdas = [lambda_label(lam) for lam in sorted(options["lambdas"])]
        scenarios.check_methods(methods := options["methods"])
        self.with_lambda = [name for name in methods if methods[name].get("uses_lambda", True)]
        self.without_lambda = [name for name in methods if name not in self.with_lambda]
        self._entries = {entry.table: entry for entry in self.catalogue.values()}
        #: The title of every table that can be asked for, and the tables that this run has.
        self.titles = {table: entry.title for table, entry in self._entries.items()}
        self.tables = [entry.table for entry in self.designs]
        self.shards = [name for table in self.tables for name in self.shards_of(table)]

    def shards_of(self, table: str) -> list[str]:
        """Cross n with λ, for the paper's methods and then for each of the user's."""
        design, lambdas = self._entries[table].design, self.lambdas
        cells = {"scenario": [design.scenario], "mechanism": [design.mechanism]}
        cells["n"] = list(map(str, self.sample_sizes))
        return [
            *_crossed(PPMA_SHARD, **cells, lambda_a=lambdas),
            *_crossed(METHOD_SHARD, **cells, lambda_a=lambdas, method=self.with_lambda),
            *_crossed(LAMBDA_FREE_METHOD_SHARD, **cells, method=self.without_lambda),
        ]


def _crossed(pattern: str, **levels: list[str]) -> list[str]:
    combinations = itertools.product(*levels.values())
    return [pattern.format(**dict(zip(levels, values, strict=True))) for values in combinations]
