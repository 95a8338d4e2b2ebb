"""The cells of the DIC and loss study that a configuration asks for, and their tables."""

import itertools
from typing import Any

from nonignorable.studies.ppl import truths
from nonignorable.studies.ppl.design import MODELS, PAPER_SETTINGS, TITLES, loss_table, loss_title

# The name of each kind of shard, which is its path under shards/ without the ending.
PPL_SHARD = "ppl/truth-{truth}/n-{n}/fit-{model}"
EXAMPLE_SHARD = "growth-hormone"


class PplGrid:
    def __init__(self, options: dict[str, Any], science: dict[str, Any]) -> None:
        """`options` is the study's part of the configuration, and `science` its truths."""
        self.science = science
        self.truths = truths.catalogue(science["truths"], options["own_truths"])
        self._models = [model for model in MODELS if model in options["models"]]
        chosen = truths.choose(self.truths, options["truths"])
        settings = list(itertools.product(chosen, sorted(options["sample_sizes"])))
        self._losses = {loss_table(*each): each for each in [*PAPER_SETTINGS, *settings]}
        #: The title of every table that can be asked for, and the tables that this run has.
        self.titles = TITLES | {table: loss_title(*each) for table, each in self._losses.items()}
        losses = [loss_table(*each) for each in settings]
        self.tables = ["S.2", "S.3", *losses, "picks"] if losses else []
        #: The shards of the simulations, which the growth hormone trial is not one of.
        self.shards = [name for table in losses for name in self.shards_of(table)]

    def shards_of(self, table: str) -> list[str]:
        if table not in self._losses:
            return [EXAMPLE_SHARD] if table == "S.2" else self.shards
        truth, n = self._losses[table]
        return [PPL_SHARD.format(truth=truth, n=n, model=model) for model in self._models]
