"""Loading a function from a user's file."""

import copy
import importlib.util
import inspect
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from nonignorable.errors import InputError

#: Those that the last file imported from its own folder.
_LOCAL_MODULES: list[str] = []


def function_of(entry: Mapping[str, Any]) -> Callable[..., Any]:
    """From its `file` and `function` in the configuration, with its `options` as keywords."""
    file, name, options = Path(entry["file"]), entry["function"], entry.get("options", {})
    function = load_function(file, name)
    try:
        inspect.signature(function).bind_partial(**options)
    except TypeError as error:
        raise InputError(f"The options of {name} in {file} do not fit it: {error}.") from None
    # Each call has its own copy, so that none can change what the next one gets.
    return lambda *arguments: function(*arguments, **copy.deepcopy(options))


def load_function(file: Path, name: str) -> Callable[..., Any]:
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
