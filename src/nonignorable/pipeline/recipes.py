"""Each cell's recipe, which is all that its rows depend on: seed, replications, settings, code."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from nonignorable.errors import InputError
from nonignorable.estimators.interval import t_quantile
from nonignorable.locations import PACKAGE
from nonignorable.pipeline.config import checked, schema_at
from nonignorable.pipeline.plan import Plan
from nonignorable.pipeline.sources import Sources
from nonignorable.pipeline.superseded import Cell
from nonignorable.store.recipe import Recipe
from nonignorable.studies.ppl.design import PAPER_TRUTHS, artefact_of
from nonignorable.studies.ppl.grid import CRITERION_SHARD, EXAMPLE_SHARD, PPL_SHARD
from nonignorable.studies.ppma.design import lambda_label
from nonignorable.studies.ppma.grid import (
    AUDIT_SHARD,
    LAMBDA_FREE_METHOD_SHARD,
    METHOD_SHARD,
    PPMA_SHARD,
)

#: A function of a job's wildcards.
CellOf = Callable[[Any], Cell]
#: No row depends on how it is planned and stored, or on how a refusal is put.
_NOT_IN_A_RECIPE = tuple((PACKAGE / name).resolve() for name in ("pipeline", "store", "errors.py"))


@contextlib.contextmanager
def refusing() -> Iterator[None]:
    """End the run with a refusal's message alone. Snakemake would add the rule file's lines."""
    try:
        yield
    except InputError as error:
        raise SystemExit(f"nonignorable: {error}") from None


@dataclass(frozen=True, eq=False)
class Cells:
    """For each kind of shard, the function from a job's wildcards to its cell."""

    plan: Plan
    scripts: Path
    #: The results folder on disk, which is known only once the rules are.
    results: Callable[[], Path]

    def ppma(self, wildcards: Any) -> Cell:
        def settings(entry: Any, n: int) -> dict[str, Any]:
            if not (methods := self.plan.ppma.methods_of(entry.design)):
                raise InputError(f"ppma.builtin leaves no method to run on {entry.design.name}.")
            effort = entry.effort(n, self.plan.settings["ppma"])
            return {"effort": asdict(effort), "methods": methods}

        return self._of_design(PPMA_SHARD, wildcards, ["simulate_ppma.py"], settings)

    def method(self, wildcards: Any) -> Cell:
        name = wildcards.method
        pattern = METHOD_SHARD if name in self.plan.ppma.with_lambda else LAMBDA_FREE_METHOD_SHARD
        method = {"name": name, **self.plan.settings["ppma"]["methods"][name]}
        code = ["simulate_method.py", *_functions_of(method)]
        return self._of_design(pattern, wildcards, code, lambda *_: {"method": method})

    def audit(self, wildcards: Any) -> Cell:
        return self._of_design(AUDIT_SHARD, wildcards, ["simulate_audit.py"], lambda *_: {})

    def ppl(self, wildcards: Any) -> Cell:
        artefact = artefact_of(wildcards, self.plan.ppl.science["artefacts"])
        return self._of_trials(PPL_SHARD, wildcards, ["simulate_ppl.py"], artefact=artefact)

    def model(self, wildcards: Any) -> Cell:
        return self._of_trials(PPL_SHARD, wildcards, ["simulate_model.py"])

    def criterion(self, wildcards: Any) -> Cell:
        criterion = {"name": wildcards.criterion, **self.plan.ppl.criteria[wildcards.criterion]}
        code = ["simulate_criterion.py", *_functions_of(criterion)]
        return self._of_trials(CRITERION_SHARD, wildcards, code, criterion=criterion)

    def growth_hormone(self, wildcards: Any) -> Cell:
        plan, options = self.plan, self.plan.settings["ppl"]
        priors = plan.ppl.science["priors"]["growth_hormone"]
        return self._cell(
            ["fit_growth_hormone.py", plan.example_data],
            name=EXAMPLE_SHARD,
            cell={},
            settings={"records": plan.has_records, "priors": priors, "draws": options["draws"]},
            stop=options["growth_hormone"]["fits"],
        )

    def chunks(self, cell_of: CellOf) -> Callable[[Any], list[Path]]:
        """Make the input function of a cell's chunks, which it has only if it is large."""

        def inputs(wildcards: Any) -> list[Path]:
            recipe, size = cell_of(wildcards).recipe, self.plan.settings["chunk_size"]
            starts = range(0, recipe.stop, size) if recipe.stop > size else ()
            return [self.plan.chunk(recipe.name, k, min(k + size, recipe.stop)) for k in starts]

        return inputs

    @refusing()
    def _of_design(
        self, pattern: str, wildcards: Any, code: list[Any], settings: Callable[..., dict[str, Any]]
    ) -> Cell:
        """Describe a cell of the first study. `settings` is a function of the design and n."""
        mechanism, lam = wildcards.mechanism, wildcards.get("lambda_a")
        entry = self.plan.ppma.variants.get((wildcards.scenario, mechanism))
        if entry is None:
            raise InputError(
                f"The settings have no {wildcards.scenario} with mechanism {mechanism}."
            )
        scenario = entry.design.scenario
        n = _checked_wildcard(wildcards.n, str, "ppma", "sample_sizes")
        if lam is not None:
            _checked_wildcard(lam, lambda_label, "ppma", "lambdas")
        files = _functions_of(entry.design.code, entry.design.true_mean)
        return self._cell(
            [*code, *files],
            name=pattern.format(**wildcards),
            cell={"scenario": scenario, "mechanism": mechanism, "n": wildcards.n, "lambda_a": lam},
            settings={
                "design": asdict(entry.design),
                "own_scenario": scenario in self.plan.settings["ppma"]["scenarios"],
                "scenario_source": _sources(*files).digest,
                **settings(entry, n),
            },
            stop=self.plan.replications["ppma"],
        )

    @refusing()
    def _of_trials(self, pattern: str, wildcards: Any, code: list[Any], **settings: Any) -> Cell:
        """Describe a cell of the second study."""
        grid, options = self.plan.ppl, self.plan.settings["ppl"]
        _checked_wildcard(wildcards.n, str, "ppl", "sample_sizes")
        name, truth = grid.variants[wildcards.truth]
        model = options["own_models"].get(wildcards.model)
        priors = grid.science["priors"]["simulation"] if wildcards.truth in PAPER_TRUTHS else None
        fitted = {"model": model} if model else {"priors": priors}
        files = [*_functions_of(truth), *_functions_of(model)]
        fitted |= {"own_source": _sources(*files).digest} if files else {}
        return self._cell(
            [*code, *files],
            name=pattern.format(**wildcards),
            cell={"truth": name, "n": wildcards.n, "model": wildcards.model},
            settings={"arms": truth, **fitted, "draws": options["draws"], **settings},
            stop=self.plan.replications["ppl"],
        )

    def _cell(self, code: list[Any], **fields: Any) -> Cell:
        """`code` has the script's name, and then any of the user's files."""
        sources = _sources(self.scripts / code[0], *code[1:], without=_NOT_IN_A_RECIPE)
        recipe = Recipe(**fields, seed=self.plan.settings["seed"], source=sources.digest)
        return Cell(recipe, sources, self.results())


def part_of(cell_of: CellOf) -> CellOf:
    """Make the function that gives one chunk of a cell."""

    def part(wildcards: Any) -> Cell:
        cell, start, stop = cell_of(wildcards), int(wildcards.start), int(wildcards.stop)
        return replace(cell, recipe=replace(cell.recipe, start=start, stop=stop))

    return part


def quantile_of(wildcards: Any) -> float:
    """Give a method's job its t quantile, which spares it importing SciPy."""
    return t_quantile(int(wildcards.n) - 1)


_sources = functools.cache(Sources.of)


def _functions_of(entry: Any, *others: object) -> list[Any]:
    """List the file and name of an entry's function and of `others`, and what it `depends` on."""
    if not isinstance(entry, dict):
        return []
    names = [entry["function"], *(name for name in others if isinstance(name, str))]
    return [*((Path(entry["file"]), name) for name in names), *map(Path, entry.get("depends", []))]


@functools.cache
def _checked_wildcard(text: str, spell: Callable[[Any], str], study: str, setting: str) -> Any:
    """Refuse a value in a path unless the configuration allows it, and it is spelt as usual."""
    (value,) = checked([text], schema_at(study, setting), f"{study}.{setting}")
    if spell(value) != text:
        raise InputError(f"In a path, write {text} as {spell(value)}.")
    return value
