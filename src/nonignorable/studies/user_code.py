"""This module loads a function from a user's file."""

import copy
import importlib.util
import inspect
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from nonignorable.errors import InputError

#: The modules that the last user's file imported from its own folder.
_LOCAL_MODULES: list[str] = []


def function_of(entry: Mapping[str, Any], arguments: str) -> Callable[..., Any]:
    """Load the `function` of a `file`, and give it its `options` and `levels` as keywords.

    `arguments` names those that it must take first. Any other keyword of a call is passed on only
    if the function has a parameter of that name.
    """
    file, name = Path(entry["file"]), entry["function"]
    function = load_function(file, name)
    keywords = entry.get("options", {}) | entry.get("levels", {})
    signature = inspect.signature(function)
    optional = {"extra"} & signature.parameters.keys() - keywords.keys()
    try:
        signature.bind_partial(*arguments.split(), **keywords)
        signature.bind(*arguments.split(), **keywords, **dict.fromkeys(optional))
    except TypeError as error:
        call = ", ".join([*arguments.split(), *(f"{key}=…" for key in keywords)])
        raise InputError(f"{name} in {file} cannot be called as {name}({call}): {error}.") from None

    def call_with_keywords(*values: Any, **offered: Any) -> Any:
        # Each call has its own copy, so that none can change what the next one gets.
        taken = {key: value for key, value in offered.items() if key in optional}
        return function(*values, **copy.deepcopy(keywords | taken))

    return call_with_keywords


def check_files(where: str, entries: Mapping[str, Mapping[str, Any]]) -> None:
    """Refuse any of a section's entries whose `file` is not a Python file."""
    for name, entry in entries.items():
        file = Path(entry["file"])
        if file.suffix != ".py" or not file.is_file():
            raise InputError(f"{where}.{name}.file: there is no Python file {file}.")


def load_function(file: Path, name: str) -> Callable[..., Any]:
    """Run a user's file as a fresh module, and return its function of this name."""
    if not file.is_file():
        raise InputError(f"There is no file {file}. A results folder has a copy of it under code/.")
    # Two folders may each have a helper of one name, and a helper may have been edited.
    while _LOCAL_MODULES:
        sys.modules.pop(_LOCAL_MODULES.pop(), None)
    folder, before = file.resolve().parent, set(sys.modules)
    spec: Any = importlib.util.spec_from_file_location(f"nonignorable_user_{file.stem}", file)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path[:0] = [str(folder), str(Path.cwd())]
    # Cached bytecode can miss a quick edit of the same length, here or in what the file imports.
    sys.dont_write_bytecode = True
    exec(compile(file.read_bytes(), file, "exec"), module.__dict__)
    for imported in sys.modules.keys() - before:
        stem = folder / imported.partition(".")[0]
        origin = Path(getattr(sys.modules[imported], "__file__", None) or "")
        if origin == stem.with_suffix(".py") or origin.is_relative_to(stem):
            _LOCAL_MODULES.append(imported)
    if not callable(getattr(module, name, None)):
        raise InputError(f"{file} defines no function {name}.")
    return getattr(module, name)
