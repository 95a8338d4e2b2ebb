"""This module records where a run's numbers came from."""

import json
import platform
import subprocess
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from nonignorable.store.shards import Header


def provenance(shards: Sequence[Header], seed: int) -> dict[str, str]:
    """Describe the run's seed, commit, library versions, platform and time."""
    seconds = [shard.seconds for shard in shards]
    versions = dict.fromkeys(" ".join(pair) for shard in shards for pair in shard.versions.items())
    return {
        "Seed": str(seed),
        "Commit": _commit(),
        "Shards made with": ", ".join(versions),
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
