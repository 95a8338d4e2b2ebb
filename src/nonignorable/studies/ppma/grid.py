"""The cells of the PPMA study that a configuration asks for, and the job behind each shard."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from nonignorable.errors import InputError
from nonignorable.studies.config import Config
from nonignorable.studies.jobs import Job
from nonignorable.studies.ppma.scenarios import catalogue
from nonignorable.studies.sources import file_hash, source_hash

PAPER_REPLICATIONS = 1000
#: In the order of the supplement's rows.
METHODS = ("CC", "True", "S-PPMA", "PPMA-ML", "PPMA-BAYES")
EFFORT = ("bootstrap_samples", "posterior_draws", "burn_in", "thin", "imputations")
#: The designs, and the right λ of each, on which the library's defaults are audited.
AUDITED = {"3A": "0", "5D": "0", "6D": "0", "3C": "inf", "6C": "inf"}
AUDIT_N = 400


class Cell(NamedTuple):
    design: str
    n: int
    lam: str


def lambda_label(lam: float) -> str:
    return repr(float(lam)).removesuffix(".0")


class PpmaGrid:
    def __init__(self, config: Config) -> None:
        self.options = config["ppma"]
        self.seed = config["seed"]
        self.replications = config["replications"] or PAPER_REPLICATIONS
        self.entries = catalogue(self.options["scenarios"], config["generators"] == "printed")
        self.designs = self._chosen_designs()
        self.sample_sizes = sorted(self.options["sample_sizes"])
        self.lambdas = [lambda_label(lam) for lam in sorted(self.options["lambdas"])]
        self.own_methods = self._own_methods()
        self.methods = [*METHODS, *self.own_methods]
        self.tables = {entry.table: name for name, entry in self.entries.items()}

    def cells(self, design: str) -> list[Cell]:
        return [Cell(design, n, lam) for n in self.sample_sizes for lam in self.lambdas]

    def cell_jobs(self, cell: Cell) -> list[Job]:
        """A cell's shards: one for the built-in methods, and one for each of the user's."""
        return [self.job(cell), *(self.job(cell, method) for method in self.own_methods)]

    def jobs(self, *designs: str) -> list[Job]:
        """Those of `designs`, or of every configured design."""
        cells = [cell for design in designs or self.designs for cell in self.cells(design)]
        return list({job.name: job for cell in cells for job in self.cell_jobs(cell)}.values())

    def job(self, cell: Cell, method: str | None = None) -> Job:
        """The shard of the cell that holds `method`; by default, the built-in methods."""
        own = self.own_methods.get(method or "")
        if own is None:
            effort = {key: self.options[key] for key in EFFORT}
            effort["knots"] = self.entries[cell.design].knots(cell.n)
            return self._job("ppma", cell, f"lambda-{cell.lam}", "simulate", effort=effort)
        if own["uses_lambda"]:
            file = f"lambda-{cell.lam}.method-{method}"
            return self._job("ppma", cell, file, "user_method", method=own)
        return self._job(
            "ppma", cell, f"method-{method}", "user_method", method=own, **{"lambda": None}
        )

    def audit_jobs(self) -> list[Job]:
        cells = [Cell(design, AUDIT_N, lam) for design, lam in AUDITED.items()]
        return [self._job("audit", cell, f"lambda-{cell.lam}", "audit") for cell in cells]

    def job_at(self, scenario: str, mechanism: str, n: str, file: str) -> Job:
        """The job for the parts of a shard's path, which may lie outside the configured grid."""
        lam, _, method = file.removeprefix("lambda-").partition("method-")
        design = self._find(scenario + ("" if scenario.isdigit() else "-") + mechanism)
        job = self.job(Cell(design, int(n), lambda_label(float(lam.rstrip(".") or 0))), method)
        if not job.name.endswith(f"/n-{n}/{file}"):
            raise InputError(f"No shard is named {file}. The nearest is {job.name}.parquet.")
        return job

    def _job(self, folder: str, cell: Cell, file: str, module: str, **settings: Any) -> Job:
        design = self.entries[cell.design].design
        module = f"studies.ppma.{module}"
        return Job(
            f"{folder}/scenario-{design.scenario}/mechanism-{design.mechanism}/n-{cell.n}/{file}",
            module,
            source_hash(module),
            self.seed,
            {"design": asdict(design), "n": cell.n, "lambda": cell.lam, **settings},
            stop=self.replications,
        )

    def _chosen_designs(self) -> list[str]:
        if self.options["designs"] is None:
            return list(self.entries)
        chosen = {self._find(name) for name in self.options["designs"]}
        return [name for name in self.entries if name in chosen]

    def _find(self, design: str) -> str:
        for name in self.entries:
            if name.lower() == design.strip().lower():
                return name
        allowed = ", ".join(self.entries)
        raise InputError(f"ppma.designs: unknown design {design!r}. Allowed: {allowed}.")

    def _own_methods(self) -> dict[str, Config]:
        methods = {}
        taken = {name.lower() for name in METHODS}
        for name, method in self.options["methods"].items():
            file = Path(method["file"])
            if name.lower() in taken:
                raise InputError(f"ppma.methods.{name}: that name is taken. Choose another.")
            if file.suffix != ".py" or not file.is_file():
                raise InputError(f"ppma.methods.{name}.file: there is no Python file {file}.")
            taken.add(name.lower())
            methods[name] = {"name": name, **method, "hash": file_hash(file)}
        return methods
