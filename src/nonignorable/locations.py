"""Where the workflow and its configuration are: inside a wheel's package, or beside src/."""

from pathlib import Path

PACKAGE = Path(__file__).parent
_ROOT = PACKAGE if (PACKAGE / "workflow").is_dir() else PACKAGE.parents[1]
WORKFLOW = _ROOT / "workflow"
CONFIG = _ROOT / "config"
RESOURCES = WORKFLOW / "resources"
