"""Loading a function from a user's file."""

import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nonignorable.errors import InputError


def load_function(file: Path, name: str) -> Callable[..., Any]:
    spec: Any = importlib.util.spec_from_file_location(f"nonignorable_user_{file.stem}", file)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(file.resolve().parent))
    # Cached bytecode can miss a quick edit of the same length, here or in what the file imports.
    sys.dont_write_bytecode = True
    exec(compile(file.read_bytes(), file, "exec"), module.__dict__)
    if not callable(getattr(module, name, None)):
        raise InputError(f"{file} defines no function {name}.")
    return getattr(module, name)
