"""A run: its checked configuration, the shards that it needs, and where they are."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from nonignorable.errors import InputError
from nonignorable.studies.config import Config
from nonignorable.studies.jobs import Job
from nonignorable.studies.ppl.grid import PplGrid
from nonignorable.studies.ppma.grid import PpmaGrid
from nonignorable.studies.shards import read_shard

if TYPE_CHECKING:
    import pandas as pd

_PPMA_SHARD = re.compile(r"ppma/scenario-([^/]+)/mechanism-(\w)/n-(\d+)/([^/]+)")
_PPL_SHARD = re.compile(r"ppl/truth-(SM0|MM1|MM2)/n-(\d+)/fit-(SM0|SM|MM1|MM2)")


class Plan:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.results = Path(config["results_dir"])
        self.ppma = PpmaGrid(config)
        self.ppl = PplGrid(config)

    def jobs(self) -> list[Job]:
        """Those of the default run."""
        return [*self.ppma.jobs(), *self.ppl.jobs()]

    def job(self, name: str) -> Job:
        """The job of the shard with this path under shards/."""
        if match := _PPMA_SHARD.fullmatch(name):
            return self.ppma.job_at(*match.groups())
        if match := _PPL_SHARD.fullmatch(name):
            return self.ppl.job(match[1], int(match[2]), match[3])
        for job in (self.ppl.growth_job(), *self.ppma.audit_jobs()):
            if job.name == name:
                return job
        raise InputError(f"No shard is named {name}.")

    def path(self, job: Job) -> Path:
        return self.results / "shards" / f"{job.name}.parquet"

    def read(self, job: Job) -> "pd.DataFrame":
        return read_shard(self.path(job), job).to_pandas()


def fingerprint(jobs: Iterable[Job]) -> str:
    return hashlib.sha256("".join(job.to_json() for job in jobs).encode()).hexdigest()[:16]
