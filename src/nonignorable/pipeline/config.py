"""Reading the pipeline's configuration as it was meant, and refusing what cannot be run."""

import contextlib
import functools
import logging
import math
import re
from pathlib import Path
from typing import Any

import jsonschema

from nonignorable.errors import InputError
from nonignorable.locations import CONFIG, RESOURCES, WORKFLOW
from nonignorable.names import NUMBER, refuse_taken
from nonignorable.pipeline.yaml_files import Config, load_yaml
from nonignorable.store.shards import UnusableShard, read_header
from nonignorable.studies.ppl.design import MODELS
from nonignorable.studies.ppl.grid import PplGrid
from nonignorable.studies.ppma.grid import PpmaGrid

#: The files of the two studies' scenarios and truths, of which a user may have copies.
SCIENCE_FILES = _SCENARIOS, _TRUTHS = "ppma-scenarios.yaml", "ppl-truths.yaml"


def checked_config(*layers: Config, what: str = "The configuration") -> Config:
    """Return the default settings, overridden by each of `layers` in turn, once they
    are checked.
    """
    merged = load_yaml(CONFIG / "defaults.yaml")
    for layer in layers:
        merged = _merge(merged, layer)
    settings = checked(_without_retired_keys(merged), schema_at(), what=what)
    results = Path(settings["results_dir"]).expanduser()
    if file := next((path for path in (results, *results.parents) if path.is_file()), None):
        raise InputError(f"results_dir: {file} is a file, and not a folder.")
    return settings | {"results_dir": str(results)}


def checked(value: Any, schema: Config, where: str = "", what: str = "The configuration") -> Any:
    """Return `value` with the types that `schema` asks for, or report all its faults together."""
    value = _normalise(value, schema)
    errors = jsonschema.Draft202012Validator(schema).iter_errors(value)
    if faults := [_describe(error, where) for error in errors]:
        raise InputError(f"{what} cannot be used:\n  " + "\n  ".join(faults))
    return value


@functools.cache
def schema_at(*keys: str, file: str = "config") -> Config:
    """Return the schema of the configuration, or of the setting that `keys` lead to."""
    if keys:
        return schema_at(*keys[:-1], file=file)["properties"][keys[-1]]
    return load_yaml(WORKFLOW / "schemas" / f"{file}.schema.yaml")


def load_scenarios(path: Path = CONFIG / _SCENARIOS) -> Config:
    return checked(load_yaml(path), schema_at("ppma", "scenarios"), path.name)


def load_truths(path: Path = CONFIG / _TRUTHS) -> Config:
    return checked(load_yaml(path), schema_at(file="truths"), path.name)


def settings_of(results: Path | None) -> Config:
    """Read the settings that `results` was made with, or else those of a run started here."""
    files = [results / "settings.yaml"] if results else []
    for file in (*files, Path("config", "config.yaml")):
        if file.is_file():
            return checked_config(load_yaml(file) or {}, what=str(file))
    return checked_config()


def narrowed(settings: Config, n: str | None, lam: str | None, model: str | None) -> Config:
    """Return the settings with a grid of only this sample size, λ and model."""
    sizes, lambdas = (
        {} if value is None else {key: checked([value], schema_at("ppma", key), name, "This value")}
        for key, name, value in [("sample_sizes", "n", n), ("lambdas", "λ", lam)]
    )
    known = [*MODELS, *settings["ppl"]["own_models"]]
    models = {"models": [model]} if model and model.lower() in map(str.lower, known) else {}
    return checked_config(settings, {"ppma": sizes | lambdas, "ppl": sizes | models})


def no_smaller_than(shards: list[Path], settings: Config) -> Config:
    """Raise the replications in `settings` to those of the largest of `shards`."""
    from nonignorable.studies.replicates import STUDIES

    for path in shards:
        with contextlib.suppress(UnusableShard):
            made = read_header(path).recipe
            if study := STUDIES.get(made.name.partition("/")[0]):
                wanted = settings["replications"] or study.paper_replications
                settings = settings | {"replications": max(made.stop, wanted)}
            else:
                fits = max(made.stop, settings["ppl"]["growth_hormone"]["fits"])
                settings = _merge(settings, {"ppl": {"growth_hormone": {"fits": fits}}})
    return settings


def science_file(name: str) -> Path:
    """Find a study's file of scenarios or truths: the working folder's, or else the package's."""
    own = Path("config", name)
    return (own if own.exists() else CONFIG / name).resolve()


def grids_of(settings: Config) -> dict[str, Any]:
    """Lay out each study's cells, refusing any design, truth or method that is named in vain."""
    scenarios = load_scenarios(science_file(_SCENARIOS))
    described = schema_at("truths", file="truths")["additionalProperties"]
    function = schema_at("ppl", "own_models")["additionalProperties"]
    vary = schema_at("ppma", "scenarios")["additionalProperties"]["properties"]["vary"]
    function = function | {"properties": function["properties"] | {"vary": vary}}
    truths = {
        name: checked(it, function if isinstance(it, dict) else described, f"ppl.own_truths.{name}")
        for name, it in settings["ppl"]["own_truths"].items()
    }
    own = {"own_truths": truths}
    return {
        "ppma": PpmaGrid(settings["ppma"], scenarios, settings["generators"] == "printed"),
        "ppl": PplGrid(settings["ppl"] | own, load_truths(science_file(_TRUTHS))),
    }


def check_own_numbers(settings: Config, grids: dict[str, Any]) -> None:
    """Refuse a faulty layout or published table. Only these need pandas, which is slow to load."""
    refuse_taken("tables", settings["tables"], [])
    if settings["tables"]:
        from nonignorable.pipeline.own_tables import check_tables

        check_tables(settings["tables"], grids)
    for name, grid in grids.items():
        if own := settings[name]["published"]:
            from nonignorable.comparison.published import read_published
            from nonignorable.studies.replicates import STUDIES

            read_published(Path(own), STUDIES[name], grid.numbers())


def own_functions(settings: Config) -> list[Config]:
    """List every entry of the settings that names a `file` and a `function`."""
    ppma, ppl = settings["ppma"], settings["ppl"]
    sections = [ppma["scenarios"], ppma["methods"], ppl["own_truths"], ppl["own_models"]]
    entries = (
        entry
        for section in [*sections, ppl["criteria"], ppl["summaries"]]
        for entry in section.values()
    )
    return [entry for entry in entries if isinstance(entry, dict) and "file" in entry]


def own_code(settings: Config) -> list[str]:
    """Name the files of the user's functions, and all that those say they depend on."""
    entries = own_functions(settings)
    return [name for entry in entries for name in (entry["file"], *entry.get("depends", []))]


def own_data(settings: Config) -> list[tuple[Config, str]]:
    """List the section and key of every setting that names a user's file of data."""
    ppma, ppl = settings["ppma"], settings["ppl"]
    keys = [(ppma, "published"), (ppl, "published"), (ppl["growth_hormone"], "records")]
    return [(section, key) for section, key in keys if section[key]]


def compared_with(study: str, settings: Config) -> dict[str, Path]:
    """Name the files that a study is judged by. Our notes are about the paper's numbers alone."""
    if own := settings[study]["published"]:
        return {"own_published": existing_file(f"{study}.published", own)}
    notes = {name: RESOURCES / f"{name}.yaml" for name in ("exceptions", "choices")}
    return {"published": RESOURCES / "published" / f"{study}.csv", **notes}


def example_data(settings: Config) -> Path:
    """Name the growth hormone trial's records or, by default, the file of their moments."""
    records = settings["ppl"]["growth_hormone"]["records"]
    moments = RESOURCES / "published/growth-hormone-moments.csv"
    return existing_file("ppl.growth_hormone.records", records or moments)


def existing_file(key: str, file: str | Path) -> Path:
    if not Path(file).is_file():
        raise InputError(f"{key}: no file {file}.")
    return Path(file).resolve()


def _without_retired_keys(config: Config) -> Config:
    """Migrate the settings of release 0.1.0, which assumed a growth hormone correlation."""
    section = config["ppl"].get("growth_hormone") if isinstance(config["ppl"], dict) else None
    for key in ("correlation", "other_correlations"):
        if isinstance(section, dict) and key in section:
            del section[key]
            logging.getLogger(__name__).warning(
                f"ppl.growth_hormone.{key} is ignored: the trial's real correlations are used."
            )
    return config


def _merge(base: Any, layer: Any) -> Any:
    if not isinstance(base, dict) or not isinstance(layer, dict | None):
        return layer
    # A heading with nothing under it is null in YAML, and changes nothing.
    return base | {key: _merge(base.get(key), value) for key, value in (layer or {}).items()}


def _normalise(value: Any, schema: Config) -> Any:
    """Convert a value to the type that the schema asks for.

    YAML and --config leave many numbers as text.
    """
    kinds = schema.get("type", [])
    kinds = [kinds] if isinstance(kinds, str) else kinds
    word = str(value).strip().lower()
    if schema.get("format") == "option":
        return _option(value)
    if "null" in kinds and word in ("null", "none", "~"):
        return None
    if "object" in kinds and (value is None or isinstance(value, dict)):
        return _normalise_object(value or {}, schema)
    if "array" in kinds and value is not None:
        items = [
            _normalise(v, schema["items"]) for v in (value if type(value) is list else [value])
        ]
        if schema.get("uniqueItems"):
            return [item for i, item in enumerate(items) if item not in items[:i]]
        return items
    if "integer" in kinds or "number" in kinds:
        return _number(value, word, "integer" in kinds)
    if "boolean" in kinds:
        return {"true": True, "false": False}.get(word, value)
    if "string" in kinds and isinstance(value, int | float):
        return str(value)
    return next((option for option in schema.get("enum", []) if option.lower() == word), value)


def _normalise_object(value: Config, schema: Config) -> Config:
    known = schema.get("properties", {})
    others = schema.get("additionalProperties") or {}
    return {str(key): _normalise(item, known.get(key, others)) for key, item in value.items()}


def _option(value: Any) -> Any:
    """Convert an argument of a user's function, whose type no schema gives, by its spelling."""
    if isinstance(value, dict):
        return {str(key): _option(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_option(item) for item in value]
    if isinstance(value, int | float | None):
        return value
    text = str(value)
    # Leading zeros make it a code.
    if re.fullmatch(NUMBER, text) and not re.fullmatch(r"[-+]?0\d+", text):
        return int(text) if text.lstrip("+-").isdecimal() else float(text)
    return {"true": True, "false": False, "null": None}.get(text.lower(), text)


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


def _describe(error: Any, root: str) -> str:
    keys = [part for part in error.absolute_path if isinstance(part, str)]
    where = ".".join([root, *keys]).lstrip(".")
    if error.validator == "not":
        return f"{where}: {error.instance} cannot be used. {error.schema['description']}"
    if error.validator == "additionalProperties":
        allowed = error.schema["properties"]
        unknown = [f"{where}.{key}".lstrip(".") for key in error.instance if key not in allowed]
        return f"unknown key {', '.join(unknown)}; allowed here: {', '.join(allowed)}"
    return f"{where}: {error.message}"
