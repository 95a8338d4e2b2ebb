"""Reading the pipeline's configuration as it was meant, and refusing what cannot be run."""

import copy
import math
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from nonignorable.errors import InputError

Config = dict[str, Any]


def load_yaml(path: Path) -> Any:
    return yaml.safe_load(path.read_bytes())


def checked_config(raw: Config, schema_file: Path) -> Config:
    """`raw` with its defaults filled in. All its faults are reported together."""
    schema = load_yaml(schema_file)
    config = _normalise(raw, schema)
    faults = [_describe(e) for e in jsonschema.Draft202012Validator(schema).iter_errors(config)]
    if faults:
        raise InputError("The configuration cannot be used:\n  " + "\n  ".join(faults))
    return config


def _normalise(value: Any, schema: Config) -> Any:
    """YAML and --config leave many numbers as text, so the schema says what was meant."""
    kinds = schema.get("type", [])
    kinds = [kinds] if isinstance(kinds, str) else kinds
    word = str(value).strip().lower()
    if "null" in kinds and word in ("null", "none", "~"):
        return None
    if "object" in kinds and (value is None or isinstance(value, dict)):
        return _normalise_object(value or {}, schema)
    if "array" in kinds and value is not None:
        items = [
            _normalise(v, schema["items"]) for v in (value if type(value) is list else [value])
        ]
        return [item for i, item in enumerate(items) if item not in items[:i]]
    if "integer" in kinds or "number" in kinds:
        return _number(value, word, "integer" in kinds)
    if "boolean" in kinds:
        return {"true": True, "false": False}.get(word, value)
    if "string" in kinds and isinstance(value, int | float):
        return str(value)
    return next((option for option in schema.get("enum", []) if option.lower() == word), value)


def _normalise_object(value: Config, schema: Config) -> Config:
    known, others = schema.get("properties", {}), schema.get("additionalProperties") or {}
    defaults = {key: copy.deepcopy(s["default"]) for key, s in known.items() if "default" in s}
    return {
        str(key): _normalise(item, known.get(key, others))
        for key, item in (defaults | value).items()
    }


def _number(value: Any, word: str, whole: bool) -> Any:
    if whole and word.isdecimal():
        return int(word)
    try:
        number = float(word.replace(".inf", "inf").replace("∞", "inf"))
    except ValueError:
        return value
    if math.isnan(number):
        return word
    return int(number) if whole and number.is_integer() else number + 0.0


def _describe(error: Any) -> str:
    where = ".".join(str(part) for part in error.absolute_path if isinstance(part, str))
    if error.validator == "additionalProperties":
        allowed = error.schema["properties"]
        unknown = [f"{where}.{key}".lstrip(".") for key in error.instance if key not in allowed]
        return f"unknown key {', '.join(unknown)}; allowed here: {', '.join(allowed)}"
    return f"{where}: {error.message}"
