"""Loading and calling users' functions, so that ordinary code gives right and repeatable rows."""

import contextlib
import copy
import dataclasses
import importlib.util
import inspect
import random
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, ClassVar, Literal, TextIO

import numpy as np

from nonignorable.errors import InputError
from nonignorable.estimators.streams import state

#: The seed and names of a random stream.
Key = tuple[Any, ...]
#: Whether a function makes the data, or fits them.
Role = Literal["data", "fit"]
#: A call changes what all threads share: Python's path and modules, and the global generators.
_ONE_AT_A_TIME = threading.RLock()


class TooFewSubjects(ValueError):
    """A simulated data set that is too small for a model."""


#: Any other error says nothing of the method, and stops the job.
STATISTICAL_ERRORS = (np.linalg.LinAlgError, TooFewSubjects)


def failure(error: BaseException) -> str:
    """Write the `status` of a replicate whose fit raised `error`."""
    return f"failed: {type(error).__name__}: {error}"[:300]


class UserFunction:
    """A function from a user's file, with its `options` and `levels` as keywords.

    While it runs, and only then, its folder and the working folder are on Python's path and its
    own modules are imported. So two functions may each have a helper of one name.
    """

    #: The role of the function that is running now, if one is.
    running: ClassVar[Role | None] = None

    def __init__(self, entry: Mapping[str, Any], arguments: str, role: Role) -> None:
        """Run the entry's `file` afresh. `arguments` names those that must come first."""
        file, name = Path(entry["file"]), entry["function"]
        if not file.is_file():
            raise InputError(f"There is no file {file}. A results folder has a copy under code/.")
        self._role = role
        self._path = [str(file.resolve().parent), str(Path.cwd()), *sys.path]
        self._inherited = set(sys.path) - set(self._path[:2])
        module_name = f"nonignorable_user_{file.stem}"
        spec: Any = importlib.util.spec_from_file_location(module_name, file.absolute())
        module = importlib.util.module_from_spec(spec)
        self._modules: dict[str, ModuleType] = {module_name: module}
        # What the file draws as it is loaded, such as a population, is the same in every job.
        self._run((0, "loading"), exec, compile(file.read_bytes(), file, "exec"), vars(module))
        self._function: Any = getattr(module, name, None)
        if not callable(self._function):
            raise InputError(f"{file} defines no function {name}.")

        self._keywords = entry.get("options", {}) | entry.get("levels", {})
        signature = inspect.signature(self._function)
        self._optional = {"extra"} & signature.parameters.keys() - self._keywords.keys()
        try:
            signature.bind_partial(*arguments.split(), **self._keywords)
            signature.bind(*arguments.split(), **self._keywords, **dict.fromkeys(self._optional))
        except TypeError as error:
            call = ", ".join([*arguments.split(), *(f"{key}=…" for key in self._keywords)])
            raise InputError(
                f"{name} in {file} cannot be called as {name}({call}): {error}."
            ) from None

    def __call__(self, key: Key, *values: Any, **offered: Any) -> Any:
        """Call it, with the global generators seeded from a stream beside that of `key`.

        An `offered` keyword is passed on only if the function has a parameter of that name.
        """
        keywords = self._keywords | {name: offered[name] for name in self._optional & {*offered}}
        # Each call has its own copy, so that none can change what the next one gets.
        copies = {
            k: v if isinstance(v, int | float | str) else copy.deepcopy(v)
            for k, v in keywords.items()
        }
        return self._run(key, self._function, *values, **copies)

    def _run(self, key: Key, function: Callable[..., Any], /, *values: Any, **keywords: Any) -> Any:
        words = state(*key, "global generators")
        with _ONE_AT_A_TIME:
            np.random.seed(words[:2].view("<u4"))  # noqa: NPY002
            random.seed(int(words[2]))
            outside = sys.path, sys.dont_write_bytecode, UserFunction.running
            # Cached bytecode can miss a quick edit of the same length.
            sys.path, sys.dont_write_bytecode, UserFunction.running = self._path, True, self._role
            sys.modules.update(self._modules)
            known = len(sys.modules)
            try:
                return function(*values, **keywords)
            finally:
                self._path = sys.path
                sys.path, sys.dont_write_bytecode, UserFunction.running = outside
                if len(sys.modules) > known:
                    new = list(sys.modules.items())[known:]
                    self._modules |= {name: it for name, it in new if self._is_helper(name, it)}
                for name in self._modules:
                    sys.modules.pop(name, None)

    def _is_helper(self, name: str, module: ModuleType) -> bool:
        """Say whether a module was found in a folder that only this function has on the path."""
        places = [
            getattr(module, "__file__", None) or "",
            *getattr(module, "__dict__", {}).get("__path__", []),
        ]
        folders = (
            f for f in map(str, self._path) if f not in self._inherited and "-packages" not in f
        )
        stems = [Path(folder, name.partition(".")[0]).resolve() for folder in folders]
        return any(
            place == stem.with_suffix(".py") or place.is_relative_to(stem)
            for place in (Path(place).resolve() for place in places if place)
            for stem in stems
        )


@contextlib.contextmanager
def keeping_global_generators() -> Iterator[None]:
    """Put the global generators back as they were, for a caller who draws from them too."""
    with _ONE_AT_A_TIME:
        numpys, pythons = np.random.get_state(), random.getstate()  # noqa: NPY002
        try:
            yield
        finally:
            np.random.set_state(numpys)  # noqa: NPY002
            random.setstate(pythons)


def check_files(where: str, entries: Mapping[str, Mapping[str, Any]]) -> None:
    """Refuse any of a section's entries whose `file` is not a Python file, or that lacks a file."""
    for name, entry in entries.items():
        file = Path(entry["file"])
        if file.suffix != ".py" or not file.is_file():
            raise InputError(f"{where}.{name}.file: there is no Python file {file}.")
        for other in entry.get("depends", []):
            if not Path(other).exists():
                raise InputError(f"{where}.{name}.depends: there is no file or folder {other}.")


def check_randomness(subject: str, load: Callable[[], Callable[[Key], Any]]) -> None:
    """Refuse a generator of data whose randomness the seed does not decide.

    `load` runs the user's file afresh, and gives a function that draws the data of a stream's key.
    """
    draw = load()
    first, second, again = (draw((0, "check", k)) for k in (0, 1, 0))
    advice = "Draw from the argument rng, and make no generator or seed of your own."
    if not (is_same(first, again) and is_same(first, load()((0, "check", 0)))):
        raise InputError(
            f"{subject} gives other data when one replicate is drawn twice, so the methods would "
            f"not see the same data sets. {advice}"
        )
    if is_same(first, second) and is_same(first, draw((0, "check", 2))):
        raise InputError(f"{subject} gives the same data in every replicate. {advice}")


def is_same(first: Any, second: Any) -> bool:
    """Say whether two arrays, or lists or mappings of them, are equal but for rounding."""
    if isinstance(first, Mapping):
        return first.keys() == second.keys() and all(is_same(first[k], second[k]) for k in first)
    if isinstance(first, list | tuple):
        return len(first) == len(second) and all(map(is_same, first, second))
    first, second = np.asarray(first), np.asarray(second)
    if first.shape != second.shape or {first.dtype.kind, second.dtype.kind} != {"f"}:
        return np.array_equal(first.astype(str), second.astype(str))
    return np.allclose(first, second, rtol=1e-9, atol=0, equal_nan=True)


def by_name(result: Any) -> dict[str, Any] | None:
    """Give a result's parts by their names, or None if they have only positions."""
    if type(result) in (tuple, list, float, np.float64):
        return None
    if dataclasses.is_dataclass(result):
        return {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    if isinstance(result, SimpleNamespace):
        return vars(result)
    if hasattr(result, "_asdict"):
        return result._asdict()
    if names := getattr(getattr(result, "dtype", None), "names", None):
        return {name: result[name] for name in names}
    # A Series without names is keyed by 0, 1 and so on.
    if hasattr(result, "keys") and any(isinstance(key, str) for key in result.keys()):  # noqa: SIM118
        return {str(key): value for key, value in result.items()}
    return None


def in_order(subject: str, result: Any, names: list[str], optional: str = "") -> Any:
    """Put a named result's parts in the order of `names`. Any other result is left as it is."""
    if (parts := by_name(result)) is None:
        return result
    known = [*names, optional]
    if set(names) <= set(parts) <= set(known):
        return [parts[name] for name in known if name in parts]
    if any(name in known and known.index(name) != k for k, name in enumerate(parts)):
        raise InputError(f"{subject} returned {', '.join(parts)}. Name them {', '.join(names)}.")
    return result


class Attempts:
    """The calls of a user's function, replicate by replicate, with its first traceback."""

    def __init__(self, subject: str, log: TextIO) -> None:
        """Start counting.

        `subject` is such as "The method mine", and failures are written to `log`.
        """
        self._subject, self._log, self._first_traceback = subject, log, ""

    def call(self, replicate: int, function: Callable[[], Any]) -> tuple[Any, str]:
        """Give the function's result and "ok", or None and the cause of its failure."""
        # Written beforehand, since nothing runs after the interpreter has crashed.
        self._write(f"{self._subject} crashed or was stopped in replicate {replicate}.\n")
        try:
            result = function()
        except (Exception, SystemExit) as error:
            self._first_traceback = self._first_traceback or traceback.format_exc()
            return None, failure(error)
        return result, "failed: it returned None" if result is None else "ok"

    def report(self, replicates: Sequence[int], statuses: Sequence[str]) -> None:
        """Print the count of failures and the first of them, if there were any."""
        failures = [pair for pair in zip(replicates, statuses, strict=True) if pair[1] != "ok"]
        message = ""
        if failures:
            message = (
                f"{self._subject} failed on {len(failures):,} of {len(statuses):,} replicates. "
                f"Replicate {failures[0][0]} {failures[0][1]}\n{self._first_traceback}"
            )
            print(message)
        self._write(message)
        self._log.truncate()

    def _write(self, text: str) -> None:
        self._log.seek(0)
        self._log.write(text)
        self._log.flush()
