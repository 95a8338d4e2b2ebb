"""This module reads YAML.

It stands apart from the checks of the settings, which are slow to import.
"""

from pathlib import Path
from typing import Any

import yaml

from nonignorable.errors import InputError

Config = dict[str, Any]


def load_yaml(path: Path) -> Any:
    try:
        return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
