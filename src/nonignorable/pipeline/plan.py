"""What a configuration asks for: its grids, and the paths of the files that rules pass on."""

import re
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from nonignorable.locations import RESOURCES
from nonignorable.pipeline.config import compared_with, example_data, grids_of
from nonignorable.pipeline.yaml_files import Config, load_yaml
from nonignorable.store.recipe import shard_path
from nonignorable.studies.ppl import design as ppl_design
from nonignorable.studies.ppl.grid import EXAMPLE_SHARD
from nonignorable.studies.ppma import design as ppma_design
from nonignorable.studies.ppma.grid import AUDIT_SHARD

#: The designs, each with its right λ, on which the library's defaults are audited.
_AUDITED = {"3A": "0", "5D": "0", "6D": "0", "1B": "1"}
_AUDITED |= dict.fromkeys(["1C", "2C", "3C", "4C", "5C", "6C"], "inf")


class Plan:
    """The studies, shards, tables and figures of one run."""

    def __init__(self, settings: Config) -> None:
        self.settings, self.grids = settings, grids_of(settings)
        self.ppma, self.ppl = ppma, ppl = self.grids["ppma"], self.grids["ppl"]
        #: As rules name it. In a module, Snakemake adds a prefix.
        self.results = Path(settings["results_dir"])
        self.replications = {
            "ppma": settings["replications"] or ppma_design.PAPER_REPLICATIONS,
            "ppl": settings["replications"] or ppl_design.PAPER_REPLICATIONS,
        }
        self.example_data = example_data(settings)
        self.has_records = settings["ppl"]["growth_hormone"]["records"] is not None
        self.studies = [study for study, grid in self.grids.items() if grid.tables]
        self.is_the_papers = any(grid.overlaps_paper for grid in self.grids.values())
        #: A run with nothing published to compare with is a study of the user's own.
        self.is_reproduction = self.is_the_papers or any(
            settings[study]["published"] for study in self.studies
        )
        self.models = [*ppl_design.MODELS, *settings["ppl"]["own_models"]]
        self.shards = {s: list(map(self.shard, grid.shards)) for s, grid in self.grids.items()}
        self.example_shards = [self.shard(EXAMPLE_SHARD)] if ppl.overlaps_paper else []
        #: A design that varies its factors has figures of its own, and the others share theirs.
        self.sweeps = [entry.table for entry in ppma.designs if entry.vary]
        self.true_lambdas = {
            entry.table: ppma_design.lambda_label(entry.true_lambda)
            for entry in ppma.designs
            if not entry.vary and entry.true_lambda is not None
        }
        self.figures = {
            "agreement": ["z-scores", "reproduced-against-published"] if self.is_the_papers else [],
            "ppma": self._ppma_figures(),
            "ppl": ["picks"] if ppl.tables else [],
        }
        self.all_figures = [name for names in self.figures.values() for name in names]
        #: The quirks that a table's caption names, by table.
        self.quirks = {
            e.table: {key: getattr(e.design, key) for key in ("cc_divisor", "bootstrap_slope")}
            for e in ppma.catalogue.values()
        }
        errata = load_yaml(RESOURCES / "errata.yaml")
        self.errata = {
            study: [name for name in errata if errata[name]["study"] == study and is_shown]
            for study, grid in self.grids.items()
            for is_shown in [grid.overlaps_paper and not settings[study]["published"]]
        }
        self.all_errata = self.errata["ppma"] + self.errata["ppl"]

    def shard(self, name: str) -> Path:
        return shard_path(self.results, name)

    def chunk(self, name: str, start: object = "{start}", stop: object = "{stop}") -> Path:
        return self.results / "chunks" / name / f"from-{start}-to-{stop}.parquet"

    def table_shards(self, study: str) -> Callable[[Any], list[Path]]:
        return lambda wildcards: list(map(self.shard, self.grids[study].shards_of(wildcards.table)))

    def audit_shards(self) -> list[Path]:
        cells = [(asdict(self.ppma.catalogue[name].design), lam) for name, lam in _AUDITED.items()]
        return [self.shard(AUDIT_SHARD.format(**d, n=400, lambda_a=lam)) for d, lam in cells]

    def table(self, study: str, name: str) -> dict[str, Path]:
        endings = ("csv", "md", "tex", "json")
        return {end: self.results / "tables" / study / f"{name}.{end}" for end in endings}

    def tables(self, study: str, names: Iterable[str]) -> list[Path]:
        return [path for name in names for path in self.table(study, name).values()]

    def study_of(self, wildcards: Any) -> str:
        return self.settings["tables"][wildcards.table].get("study", "ppma")

    def figure_files(self, names: list[str]) -> dict[str, list[Path]]:
        return {e: [self.results / f"figures/{name}.{e}" for name in names] for e in ("png", "pdf")}

    def verdicts(self, study: str) -> dict[str, Path]:
        """Name a study's files of verdicts. Only the second supplement has SDs beside its means."""
        names = ["ppl", "ppl-sd"] if study == "ppl" else [study]
        return {name.replace("-", "_"): self.results / f"comparison/{name}.csv" for name in names}

    def judged_by(self, study: str) -> dict[str, Any]:
        return {name: ancient(file) for name, file in compared_with(study, self.settings).items()}

    def _ppma_figures(self) -> list[str]:
        grid = self.ppma
        has_zips = grid.has_lambda and set(self.true_lambdas.values()) & set(grid.lambdas)
        shared = ["nested-loop", "coverage", *(f"zip-n{n}" for n in grid.sample_sizes if has_zips)]
        kinds = ["sweep", "nested-loop", "coverage", "zip"]
        of_sweeps = [f"{kind}-{table}" for kind in kinds for table in self.sweeps]
        return shared * (len(self.sweeps) < len(grid.designs)) + of_sweeps


def published(name: str) -> Any:
    return ancient(RESOURCES / "published" / f"{name}.csv")


def one_of(names: Iterable[str]) -> str:
    """Give the pattern of a wildcard that takes these values, or none if there are none."""
    return "|".join(map(re.escape, names)) or "(?!)"
