import os
import re
import sys
import time
from pathlib import Path

from snakemake.exceptions import WorkflowError

from nonignorable.errors import InputError
from nonignorable.report.contents import errata_names, figure_names
from nonignorable.studies import locks
from nonignorable.studies.config import checked_config
from nonignorable.studies.plan import Plan, fingerprint
from nonignorable.studies.shards import is_outdated
from nonignorable.studies.sources import source_hash

WORKFLOW = Path(str(workflow.current_basedir)).parent
SCHEMA = WORKFLOW / "schemas" / "config.schema.yaml"
STARTED = time.time()
CONDA = str(WORKFLOW / "envs" / "shell.yaml")
# Jobs use Snakemake's own interpreter, whether or not its environment is activated.
os.environ.update(NONIGNORABLE_PYTHON=sys.executable)

if Path("config/config.yaml").exists():

    configfile: "config/config.yaml"


try:
    config.update(checked_config(config, SCHEMA))
    PLAN = Plan(config)
except InputError as error:
    raise WorkflowError(str(error)) from None

RESULTS = PLAN.results.as_posix()
FORMATS = (".csv", ".md", ".tex")
CLOCK = Path(".snakemake/nonignorable/clock")


def paths(jobs):
    return [PLAN.path(job).as_posix() for job in jobs]


def one_of(names):
    return "|".join(re.escape(name) for name in names)


def table_files(study, tables):
    return [f"{RESULTS}/tables/{study}/{table}{ending}" for table in tables for ending in FORMATS]


def study_jobs(wildcards):
    return getattr(PLAN, wildcards.study).jobs()


def ppma_table_jobs(wildcards):
    return PLAN.ppma.jobs(PLAN.ppma.tables[wildcards.table])


def audit_if_run(wildcards):
    return [path for path in rules.audit.output if Path(path).exists()]


def shard_job(wildcards):
    job = PLAN.job(wildcards.shard)
    start = wildcards.get("start")
    return job if start is None else job.chunk(int(start), config["chunk_size"])


def chunk_file(shard, start):
    return f"{RESULTS}/chunks/{shard}/from-{start}.parquet"


def chunks_of(wildcards):
    starts = shard_job(wildcards).chunk_starts(config["chunk_size"])
    return [chunk_file(wildcards.shard, start) for start in starts]


def clock(wildcards):
    """An input that is newer than a shard just when the shard's own header shows it outdated.

    Snakemake notices changed params only from its records, which may be gone or belong to other
    files.
    """
    job, start = shard_job(wildcards), wildcards.get("start")
    outdated = is_outdated(
        PLAN.path(job) if start is None else Path(chunk_file(job.name, start)), job
    )
    if outdated or not CLOCK.exists():
        CLOCK.parent.mkdir(parents=True, exist_ok=True)
        CLOCK.write_text(str(time.time()))
    return str(CLOCK) if outdated else ancient(str(CLOCK))


def begin_run():
    try:
        locks.hold(PLAN.results / ".lock")
        locks.hold(locks.LIVE_RUNS, shared=True)
    except InputError as error:
        raise WorkflowError(str(error)) from None


def print_verdict():
    """The opening lines of this run's summary or, without one, of each study's."""
    files = [PLAN.results / "comparison" / f"{name}.md" for name in ("summary", "ppma", "ppl")]
    fresh = [file for file in files if file.exists() and file.stat().st_mtime > STARTED]
    for file in files[:1] if files[0] in fresh else fresh:
        print(file.read_text(encoding="utf-8").split("\n##")[0].partition("\n")[2])
