"""The cells and tables of the PPMA study that a configuration asks for."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from nonignorable.errors import InputError
from nonignorable.names import picked
from nonignorable.studies.factors import LEVELS, check_size, combinations, folder_of, label_of
from nonignorable.studies.ppma import scenarios
from nonignorable.studies.ppma.design import (
    ALIASES,
    LAMBDA_FREE,
    MEASURES,
    METHODS,
    Design,
    is_published,
    lambda_label,
    papers_methods,
    reference_among,
)

# The name of each kind of shard, which is its path under shards/ without the ending.
_CELL = "scenario-{scenario}/mechanism-{mechanism}/n-{n}"
PPMA_SHARD = f"ppma/{_CELL}/lambda-{{lambda_a}}"
METHOD_SHARD = f"{PPMA_SHARD}.method-{{method}}"
LAMBDA_FREE_METHOD_SHARD = f"ppma/{_CELL}/method-{{method}}"
AUDIT_SHARD = f"audit/{_CELL}/lambda-{{lambda_a}}"


class PpmaGrid:
    """The study's designs, methods, shards and tables under one configuration."""

    def __init__(self, options: dict[str, Any], science: dict[str, Any], printed: bool) -> None:
        """Check and lay out the grid.

        `options` is the study's part of the configuration, and `science` the contents of
        ppma-scenarios.yaml.
        """
        self.science = science
        self.catalogue = scenarios.catalogue(science, options["scenarios"], printed)
        self.designs = scenarios.choose(self.catalogue, options["designs"])
        self.sample_sizes = sorted(options["sample_sizes"])
        self.lambdas = [lambda_label(lam) for lam in sorted(options["lambdas"])]
        scenarios.check_methods(methods := options["methods"])
        self.with_lambda = [name for name in methods if methods[name].get("uses_lambda", True)]
        self.without_lambda = [name for name in methods if name not in self.with_lambda]
        spellings = {name: [name] for name in METHODS}
        for alias, name in ALIASES.items():
            spellings[name].append(alias)
        self._builtin = picked("ppma.builtin", "method", spellings, options["builtin"])
        self._entries = {entry.table: entry for entry in self.catalogue.values()}
        #: Each design at each of its levels, by the scenario and mechanism in its shards' paths.
        self.variants = {
            (folder_of(entry.design.scenario, levels), entry.design.mechanism): entry._replace(
                design=entry.design.at(levels)
            )
            for entry in self.catalogue.values()
            for levels in combinations(entry.vary)
        }
        null = "" if options["null_value"] is None else f"; null value {options['null_value']:g}"
        #: The title of every table that can be asked for, and the tables that this run has.
        self.titles = {table: entry.title + null for table, entry in self._entries.items()}
        self.tables = [entry.table for entry in self.designs]
        self.shards: list[str] = []
        for entry in self.designs:
            if not (self.methods_of(entry.design) or methods):
                raise InputError(f"ppma.builtin leaves no method to run on {entry.design.name}.")
            self.shards += self.shards_of(entry.table)
            check_size("ppma", len(self.shards))
        #: Whether any cell of the run is one of the paper's.
        self.overlaps_paper = any(
            entry.design.scenario in science and self.methods_of(entry.design)
            for entry in self.designs
        )
        self.has_lambda = bool(self.with_lambda or set(self._builtin) - set(LAMBDA_FREE))
        #: The user's own tables that have methods to pair.
        self.paired = []
        for entry in self.designs:
            names = [*self.methods_of(entry.design), *methods]
            if len(names) > 1 and not is_published(entry.table):
                reference_among(names, options["reference"])
                self.paired.append(entry.table)

    def numbers(self) -> Iterator[dict[str, str]]:
        """Yield the keys of each row of performance/, before anything is simulated."""
        for entry in self.designs:
            design = entry.design
            names = [*self.methods_of(design), *self.with_lambda, *self.without_lambda]
            for levels, n, name in itertools.product(
                combinations(entry.vary), self.sample_sizes, names
            ):
                is_free = name in (*LAMBDA_FREE, *self.without_lambda)
                for lam in [""] if is_free else self.lambdas:
                    keys = {
                        "table": entry.table,
                        "scenario": design.scenario,
                        "mechanism": design.mechanism,
                    }
                    keys |= {"n": str(n), "lambda_a": lam, "method": name, LEVELS: label_of(levels)}
                    yield from (keys | {"measure": measure} for measure in MEASURES)

    def methods_of(self, design: Design) -> list[str]:
        """Name the paper's methods that are run on a design."""
        return [method for method in papers_methods(design) if method in self._builtin]

    def shards_of(self, table: str) -> list[str]:
        """Cross the levels, n and λ, for the paper's methods and then for each of the user's."""
        entry, lambdas = self._entries[table], self.lambdas
        cells = {
            "scenario": [
                folder_of(entry.design.scenario, each) for each in combinations(entry.vary)
            ]
        }
        cells |= {"mechanism": [entry.design.mechanism], "n": list(map(str, self.sample_sizes))}
        # Methods without a λ have the same rows in the shard of each, so one will do for them.
        builtin = set(self.methods_of(entry.design))
        own_lambdas = lambdas if builtin - set(LAMBDA_FREE) else lambdas[:1]
        return [
            *_crossed(PPMA_SHARD, **cells, lambda_a=own_lambdas if builtin else []),
            *_crossed(METHOD_SHARD, **cells, lambda_a=lambdas, method=self.with_lambda),
            *_crossed(LAMBDA_FREE_METHOD_SHARD, **cells, method=self.without_lambda),
        ]


def _crossed(pattern: str, **levels: list[str]) -> list[str]:
    check_size("ppma", math.prod(map(len, levels.values())))
    combinations = itertools.product(*levels.values())
    return [pattern.format(**dict(zip(levels, values, strict=True))) for values in combinations]
