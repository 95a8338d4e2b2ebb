"""Where a run's numbers came from."""

import json
import platform
import subprocess
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from nonignorable.studies.plan import Plan
from nonignorable.studies.shards import read_header

_LIBRARIES = (
    "nonignorable",
    "numpy",
    "scipy",
    "numba",
    "pandas",
    "pyarrow",
    "matplotlib",
    "snakemake",
)


def provenance(plan: Plan) -> dict[str, str]:
    seconds = [read_header(plan.path(job)).seconds for job in plan.jobs()]
    versions = [f"{name} {metadata.version(name)}" for name in _LIBRARIES]
    return {
        "Seed": str(plan.config["seed"]),
        "Commit": _commit(),
        "Versions": ", ".join([f"Python {platform.python_version()}", *versions]),
        "Platform": f"{platform.system()} {platform.machine()}",
        "Time taken": f"{sum(seconds):,.0f} seconds, summed over {len(seconds):,} shards",
        "Report written": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
    }


def _commit() -> str:
    checkout = Path(__file__).parents[3]
    if (checkout / ".git").exists() and (checkout / "src" / "nonignorable").is_dir():
        command = ["git", "-C", str(checkout), "describe", "--always", "--dirty", "--abbrev=12"]
        try:
            return subprocess.run(
                command, capture_output=True, text=True, check=True
            ).stdout.strip()
        except (OSError, subprocess.CalledProcessError):
            return "unknown: git could not be asked"
    origin = json.loads(metadata.distribution("nonignorable").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id", "unknown: not installed from git")
