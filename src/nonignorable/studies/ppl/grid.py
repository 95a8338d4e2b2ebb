"""This module lists the cells and tables of the DIC and loss study that a configuration
asks for.
"""

import itertools
import re
from typing import Any

from nonignorable.errors import InputError
from nonignorable.names import picked, refuse_taken
from nonignorable.studies.limits import check_size
from nonignorable.studies.ppl import truths
from nonignorable.studies.ppl.design import (
    MODELS,
    PAPER_SETTINGS,
    PAPER_TRUTHS,
    TITLES,
    loss_table,
    loss_title,
)
from nonignorable.studies.user_code import check_files

# The name of each kind of shard, which is its path under shards/ without the ending.
PPL_SHARD = "ppl/truth-{truth}/n-{n}/fit-{model}"
_CRITERION_ENDING = ".criterion-{criterion}"
CRITERION_SHARD = PPL_SHARD + _CRITERION_ENDING
EXAMPLE_SHARD = "growth-hormone"
#: A criterion is given an array of subjects by draws, which may have this many numbers.
_MOST_LOG_LIKELIHOODS = 100_000_000
#: The names of a fit's own columns and measures, which no criterion can have.
_RESERVED = re.compile(
    r"(p_d|dic|gof|complexity|loss|c_inf)(_t\d|_plug_in|_variance|_sd)?|(as_printed|rounded)_.*"
    r"|(.*_)?(status|mcse)|y\d_follows_arm_1|replicate|redraws|deviance|(least_)?ess"
    r"|(greatest_)?r_hat|artefact|rounding|truth|n|model|seed|used|failed|picked|redrawn"
)


class PplGrid:
    """List the study's truths, models, shards and tables under one configuration."""

    def __init__(self, options: dict[str, Any], science: dict[str, Any]) -> None:
        """Check and lay out the grid.

        `options` is the study's part of the configuration, and `science` the contents of
        ppl-truths.yaml.
        """
        self.science = science
        self.truths = truths.catalogue(science["truths"], options["own_truths"])
        refuse_taken("ppl.own_models", options["own_models"], MODELS)
        refuse_taken(
            "ppl.criteria", options["criteria"], filter(_RESERVED.fullmatch, options["criteria"])
        )
        for section in ("own_models", "criteria"):
            check_files(f"ppl.{section}", options[section])
        known = [*MODELS, *options["own_models"]]
        # The paper fits SM only to the growth hormone trial, and not in its simulations.
        named = options["models"] or [model for model in known if model != "SM"]
        self.models = picked("ppl.models", "model", {model: [model] for model in known}, named)
        self._criteria = list(options["criteria"])
        chosen = truths.choose(self.truths, options["truths"])
        settings = list(itertools.product(chosen, sorted(options["sample_sizes"])))
        self._losses = {loss_table(*each): each for each in [*PAPER_SETTINGS, *settings]}
        #: The title of every table that can be asked for, and the tables that this run has.
        self.titles = TITLES | {table: loss_title(*each) for table, each in self._losses.items()}
        losses = [loss_table(*each) for each in settings]
        #: Whether the run has one of the paper's truths and one of its models, at any n.
        self.overlaps_paper = bool(
            set(chosen) & set(PAPER_TRUTHS) and set(self.models) & set(MODELS)
        )
        growth_hormone = ["S.2"] if self.overlaps_paper else []
        self.tables = [*growth_hormone, "S.3", *losses, "picks"] if losses else []
        check_size("ppl", len(losses) * len(self.models) * (1 + len(self._criteria)))
        #: The shards of the simulations, which the growth hormone trial is not one of.
        self.shards = [name for table in losses for name in self._with_criteria(table)]
        size = 2 * max(options["sample_sizes"]) * options["draws"]
        if self._criteria and size > _MOST_LOG_LIKELIHOODS:
            raise InputError(
                f"ppl.criteria would be given {size:,} log likelihoods for a fit, and the limit is "
                f"{_MOST_LOG_LIKELIHOODS:,}. Lower ppl.sample_sizes or ppl.draws."
            )

    def shards_of(self, table: str) -> list[str]:
        if table not in self._losses:
            return [EXAMPLE_SHARD] if table == "S.2" else self.shards
        truth, n = self._losses[table]
        return [PPL_SHARD.format(truth=truth, n=n, model=model) for model in self.models]

    def _with_criteria(self, table: str) -> list[str]:
        endings = ["", *(_CRITERION_ENDING.format(criterion=name) for name in self._criteria)]
        return [fit + ending for fit in self.shards_of(table) for ending in endings]
