"""The cells that a configuration asks for, and the tables that they fill."""

import itertools
from collections.abc import Iterable
from pathlib import Path

from nonignorable.errors import InputError
from nonignorable.locations import RESOURCES
from nonignorable.pipeline import config
from nonignorable.studies.ppl import design as ppl_design
from nonignorable.studies.ppl import truths
from nonignorable.studies.ppma import scenarios
from nonignorable.studies.ppma.design import lambda_label

# The name of each kind of shard, which is its path under shards/ without the ending.
_PPMA_CELL = "scenario-{scenario}/mechanism-{mechanism}/n-{n}"
PPMA_SHARD = f"ppma/{_PPMA_CELL}/lambda-{{lambda_a}}"
METHOD_SHARD = f"{PPMA_SHARD}.method-{{method}}"
LAMBDA_FREE_METHOD_SHARD = f"ppma/{_PPMA_CELL}/method-{{method}}"
AUDIT_SHARD = f"audit/{_PPMA_CELL}/lambda-{{lambda_a}}"
PPL_SHARD = "ppl/truth-{truth}/n-{n}/fit-{model}"
EXAMPLE_SHARD = "growth-hormone"


class Grid:
    """Making one refuses any design, truth, method or file that the settings name in vain."""

    def __init__(self, settings: config.Config) -> None:
        self._settings, ppma, ppl = settings, settings["ppma"], settings["ppl"]
        self.scenarios = config.load_scenarios(config.science_file("ppma-scenarios.yaml"))
        printed = settings["generators"] == "printed"
        self.catalogue = scenarios.catalogue(self.scenarios, ppma["scenarios"], printed)
        self.designs = scenarios.choose(self.catalogue, ppma["designs"])
        self.sample_sizes = sorted(ppma["sample_sizes"])
        self.lambdas = [lambda_label(lam) for lam in sorted(ppma["lambdas"])]
        scenarios.check_methods(methods := ppma["methods"])
        self.with_lambda = [name for name in methods if methods[name].get("uses_lambda", True)]
        self.without_lambda = [name for name in methods if name not in self.with_lambda]
        self._entries = {entry.table: entry for entry in self.catalogue.values()}

        self.ppl_science = config.load_truths(config.science_file("ppl-truths.yaml"))
        schema = config.schema_at("truths", file="truths")
        own_truths = config.checked(ppl["own_truths"], schema, "ppl.own_truths")
        self.all_truths = truths.catalogue(self.ppl_science["truths"], own_truths)
        chosen = truths.choose(self.all_truths, ppl["truths"])
        self._trials = list(itertools.product(chosen, sorted(ppl["sample_sizes"])))
        self._losses = {
            ppl_design.loss_table(*trial): trial
            for trial in [*ppl_design.PAPER_SETTINGS, *self._trials]
        }
        records = ppl["growth_hormone"]["records"]
        moments = RESOURCES / "published" / "growth-hormone-moments.csv"
        self.example_data = _existing("ppl.growth_hormone.records", records or moments)

        #: By study, the title of every table that can be asked for.
        self.titles = {
            "ppma": {table: entry.title for table, entry in self._entries.items()},
            "ppl": ppl_design.TITLES
            | {table: ppl_design.loss_title(*trial) for table, trial in self._losses.items()},
        }
        losses = [ppl_design.loss_table(*trial) for trial in self._trials]
        #: By study, the tables that this run has.
        self.tables = {
            "ppma": [entry.table for entry in self.designs],
            "ppl": ["S.2", "S.3", *losses, "picks"] if losses else [],
        }

    def table_named(self, text: str) -> tuple[str, str]:
        """Find the study and table that a user means, in any letter case."""
        names = [(s, table) for s in self.titles for table in self.titles[s] if table != "picks"]
        for spelling in (text.lower(), f"{text.lower()}-a"):
            for study, table in names:
                if table.lower() == spelling:
                    return study, table
        raise InputError(f"There is no table {text}. Allowed: {', '.join(t for _, t in names)}.")

    def table_shards(self, study: str, table: str) -> list[str]:
        if study == "ppma":
            return self._ppma_shards(self._entries[table])
        if table == "S.2":
            return [EXAMPLE_SHARD]
        return self._ppl_shards([self._losses[table]] if table in self._losses else self._trials)

    def study_shards(self, study: str) -> list[str]:
        """Name the shards of a study's simulations, which the growth hormone trial is not."""
        if study == "ppma":
            return [name for entry in self.designs for name in self._ppma_shards(entry)]
        return self._ppl_shards(self._trials)

    def compared_with(self, study: str) -> dict[str, Path]:
        """A user's own numbers come without our notes, which are about the paper's."""
        if own := self._settings[study]["published"]:
            return {"own_published": _existing(f"{study}.published", own)}
        notes = {name: RESOURCES / f"{name}.yaml" for name in ("exceptions", "choices", "errata")}
        return {"published": RESOURCES / "published" / f"{study}.csv", **notes}

    def _ppma_shards(self, entry: scenarios.Entry) -> list[str]:
        """Cross n with λ, for the paper's methods and then for each of the user's."""
        design, lambdas = entry.design, self.lambdas
        cells = {"scenario": [design.scenario], "mechanism": [design.mechanism]}
        cells["n"] = list(map(str, self.sample_sizes))
        return [
            *_crossed(PPMA_SHARD, **cells, lambda_a=lambdas),
            *_crossed(METHOD_SHARD, **cells, lambda_a=lambdas, method=self.with_lambda),
            *_crossed(LAMBDA_FREE_METHOD_SHARD, **cells, method=self.without_lambda),
        ]

    def _ppl_shards(self, trials: Iterable[tuple[str, int]]) -> list[str]:
        models = [model for model in ppl_design.MODELS if model in self._settings["ppl"]["models"]]
        return [PPL_SHARD.format(truth=t, n=n, model=model) for t, n in trials for model in models]


def _crossed(pattern: str, **levels: list[str]) -> list[str]:
    combinations = itertools.product(*levels.values())
    return [pattern.format(**dict(zip(levels, values, strict=True))) for values in combinations]


def _existing(key: str, file: str | Path) -> Path:
    if not Path(file).is_file():
        raise InputError(f"{key}: no file {file}.")
    return Path(file).resolve()
