"""The cells of the DIC and loss study that a configuration asks for, and their jobs."""

import itertools
from pathlib import Path

from nonignorable.errors import InputError
from nonignorable.studies.config import Config
from nonignorable.studies.jobs import Job
from nonignorable.studies.sources import file_hash, source_hash

PAPER_REPLICATIONS = 200
TRUTHS = ("SM0", "MM1", "MM2")
MODELS = ("SM0", "SM", "MM1", "MM2")
_NUMBERED = dict(zip(itertools.product(TRUTHS, (50, 100, 2000)), range(4, 13), strict=True))


def loss_table(truth: str, n: int) -> str:
    return f"S.{_NUMBERED[truth, n]}" if (truth, n) in _NUMBERED else f"{truth}-n{n}"


class PplGrid:
    def __init__(self, config: Config) -> None:
        options = config["ppl"]
        self.seed, self.draws = config["seed"], options["draws"]
        self.replications = config["replications"] or PAPER_REPLICATIONS
        self.truths = [truth for truth in TRUTHS if truth in options["truths"]]
        self.models = [model for model in MODELS if model in options["models"]]
        self.settings = list(itertools.product(self.truths, sorted(options["sample_sizes"])))
        self.growth = options["growth_hormone"]
        self.uses_surrogate = self.growth["records"] is None
        if not self.uses_surrogate and not Path(self.growth["records"]).is_file():
            raise InputError(f"ppl.growth_hormone.records: no file {self.growth['records']}.")
        self.loss_tables = {
            loss_table(*setting): setting for setting in [*_NUMBERED, *self.settings]
        }

    @property
    def tables(self) -> list[str]:
        if not self.truths:
            return []
        example = ["S.1", "S.2", *(["S.2-correlations"] if self.uses_surrogate else [])]
        return [*example, "S.3", *(loss_table(*setting) for setting in self.settings), "picks"]

    def job(self, truth: str, n: int, model: str) -> Job:
        settings = {"truth": truth, "n": n, "model": model, "draws": self.draws}
        module = "studies.ppl.simulate"
        name = f"ppl/truth-{truth}/n-{n}/fit-{model}"
        return Job(name, module, source_hash(module), self.seed, settings, self.replications)

    def growth_job(self) -> Job:
        """Its first correlation is that of Table S.2. The real records need only one."""
        records, correlation = self.growth["records"], self.growth["correlation"]
        others = [rho for rho in self.growth["other_correlations"] if rho != correlation]
        settings = {
            "records": records,
            "records_hash": records and file_hash(Path(records)),
            "correlations": [None] if records else [correlation, *others],
            "draws": self.draws,
        }
        module = "studies.ppl.growth_hormone"
        source = source_hash(module, "studies/published/growth-hormone.csv")
        return Job("growth-hormone", module, source, self.seed, settings, self.growth["fits"])

    def simulation_jobs(self, *settings: tuple[str, int]) -> list[Job]:
        """Those of `settings`, or of every configured truth and n."""
        chosen = settings or self.settings
        return [self.job(truth, n, model) for truth, n in chosen for model in self.models]

    def jobs(self) -> list[Job]:
        return [*self.simulation_jobs(), self.growth_job()] if self.truths else []

    def table_jobs(self, table: str) -> list[Job]:
        if table in self.loss_tables:
            return self.simulation_jobs(self.loss_tables[table])
        return self.simulation_jobs() if table in ("S.3", "picks") else [self.growth_job()]
