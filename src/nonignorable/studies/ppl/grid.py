"""The cells and tables of the DIC and loss study that a configuration asks for."""

import itertools
import math
import re
from collections.abc import Iterator
from typing import Any

from nonignorable.errors import InputError
from nonignorable.names import picked, refuse_taken
from nonignorable.studies.factors import (
    LEVELS,
    check_factors,
    check_size,
    combinations,
    folder_of,
    label_of,
)
from nonignorable.studies.ppl import truths
from nonignorable.studies.ppl.design import (
    BOTH_DEFINITIONS,
    DICS,
    MODELS,
    PAPER_SETTINGS,
    PAPER_TRUTHS,
    SUMMARIES,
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
    """The study's truths, models, shards and tables under one configuration."""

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
        # A summary's columns are such as gof_last, in small letters.
        taken = [
            *SUMMARIES,
            *options["criteria"],
            *(name.partition("_")[2] for name in options["criteria"]),
        ]
        refuse_taken("ppl.summaries", options["summaries"], taken)
        functions = {name: it for name, it in self.truths.items() if isinstance(it, dict)}
        own = {
            *options["criteria"],
            *options["summaries"],
            "summary",
            "criterion",
            "share",
            "candidates",
        }
        check_factors(
            "ppl.own_truths", functions, lambda name: name in own or _RESERVED.fullmatch(name)
        )
        #: The name, and the truth at one combination of levels, by the folder of its shards.
        self.variants = {
            folder_of(name, levels): (name, truths.truth_at(truth, levels))
            for name, truth in self.truths.items()
            for levels in combinations(truths.vary_of(truth))
        }
        for section in ("own_models", "criteria", "summaries"):
            check_files(f"ppl.{section}", options[section])
        known = [*MODELS, *options["own_models"]]
        # The paper fits SM only to the growth hormone trial, and not in its simulations.
        named = options["models"] or [model for model in known if model != "SM"]
        self.models = picked("ppl.models", "model", {model: [model] for model in known}, named)
        self._options = options
        #: A summary's losses are computed as a criterion is, in shards of their own.
        self.criteria = options["criteria"] | {
            name: entry | {"is_summary": True} for name, entry in options["summaries"].items()
        }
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
        check_size("ppl", sum(map(len, map(self.shards_of, losses))))
        #: The shards of the simulations, which the growth hormone trial is not one of.
        self.shards = [name for table in losses for name in self.shards_of(table)]
        self._settings = settings
        size = 2 * max(options["sample_sizes"]) * options["draws"]
        if options["criteria"] and size > _MOST_LOG_LIKELIHOODS:
            raise InputError(
                f"ppl.criteria would be given {size:,} log likelihoods for a fit, and the limit is "
                f"{_MOST_LOG_LIKELIHOODS:,}. Lower ppl.sample_sizes or ppl.draws."
            )

    def shards_of(self, table: str) -> list[str]:
        if table not in self._losses:
            return [EXAMPLE_SHARD] if table == "S.2" else self.shards
        truth, n = self._losses[table]
        folders = [folder for folder, (name, _) in self.variants.items() if name == truth]
        endings = ["", *(_CRITERION_ENDING.format(criterion=name) for name in self.criteria)]
        return [
            PPL_SHARD.format(truth=folder, n=n, model=model) + ending
            for folder, model, ending in itertools.product(folders, self.models, endings)
        ]

    def numbers(self) -> Iterator[dict[str, str]]:
        """Yield the keys of each row of performance/, before anything is simulated."""
        summaries, criteria = [*SUMMARIES, *self._options["summaries"]], self._options["criteria"]
        parts = ["gof", "complexity", "c_inf", *["c_k"] * math.isfinite(self._options["k"])]
        dics = [
            "p_d",
            "deviance",
            "dic",
            *BOTH_DEFINITIONS,
            *criteria,
            "least_ess",
            "greatest_r_hat",
        ]
        contests = [*DICS, *(f"Loss {summary}" for summary in summaries), *criteria]
        for truth, n in self._settings:
            numbers = [("S.3", "", name) for name in dics] + [
                ("picks", c, "picked") for c in contests
            ]
            names = [*parts, *(f"{part}_sd" for part in parts)]
            numbers += itertools.product([loss_table(truth, n)], summaries, names)
            crossed = combinations(truths.vary_of(self.truths[truth]))
            for levels, model, (table, summary, name) in itertools.product(
                crossed, self.models, numbers
            ):
                keys = {"table": table, "truth": truth, "n": str(n), "model": model}
                yield keys | {"summary": summary, "measure": name, LEVELS: label_of(levels)}
