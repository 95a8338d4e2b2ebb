"""Kernels, which are functions that Numba compiles, and their cache on disk.

Numba's own cache misses an edit to a called function in another file, trusts whatever it reads, and
keeps an index that two processes can overwrite with each other's code. This one has no index: a
file is named after all that its code depends on, and begins with its checksum.
"""

import contextlib
import functools
import hashlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.environment import Environment, lookup_environment
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.extending import intrinsic

from nonignorable.atomic import atomic_path
from nonignorable.locations import cache_folder

#: The modules whose kernels every package may call.
_SHARED = ["jit.py", "triangular.py", "variates.py"]
#: How many seconds a process waits for another to compile a kernel.
_PATIENCE = 60
_CHECKSUM_BYTES = hashlib.sha256().digest_size
Function = TypeVar("Function", bound=Callable[..., Any])
#: Sums may be reordered, and so vectorised. NaN and infinity keep their meaning.
_FAST_MATH = {"contract", "reassoc", "nsz"}


class KernelCache(NullCache):
    """One kernel's compiled code, in a file for each signature and processor."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._folder = _folder_of(Path(function.__code__.co_filename).parent)
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._compiling = contextlib.ExitStack()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Give None, which makes Numba compile, unless the file is there and whole.

        If another process is compiling this kernel, wait for it instead of doing the same work.
        """
        file = self._file(sig, target_context.codegen())
        if (payload := _whole(file)) is None:
            from filelock import FileLock

            # Without the lock, as on a read-only disk, each process compiles for itself.
            with contextlib.suppress(OSError, NotImplementedError):
                self._folder.mkdir(parents=True, exist_ok=True)
                lock = FileLock(file.with_suffix(".lock"), _PATIENCE, fallback_to_soft=False)
                self._compiling.enter_context(lock)
            if (payload := _whole(file)) is None:
                return None
            self._compiling.close()
        # Compiled code needs only the runtime, while Numba's own cache loads all of the compiler.
        rtsys.initialize(target_context)
        *parts, environments = pickle.loads(payload)
        parts.append([_environment(*environment) for environment in environments])
        return CompileResult._rebuild(target_context, *parts)

    def save_overload(self, sig: Any, cres: Any) -> None:
        """Save newly compiled code, and release the lock that other processes wait on."""
        # On a full or read-only disk, the next process compiles again.
        with self._compiling, contextlib.suppress(OSError):
            if not cres.library.has_dynamic_globals:
                *parts, environments = cres._reduce()
                payload = dumps(
                    (
                        *parts,
                        [
                            (environment.env_name, environment.consts)
                            for environment in environments
                        ],
                    )
                )
                with atomic_path(self._file(sig, cres.codegen)) as temporary:
                    temporary.write_bytes(hashlib.sha256(payload).digest() + payload)

    def _file(self, signature: Any, codegen: Any) -> Path:
        processor = codegen.magic_tuple()
        key = repr((signature, processor, numba.__version__, sys.version_info[:2]))
        return self._folder / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.nbc"


def _whole(file: Path) -> bytes | None:
    try:
        stored = file.read_bytes()
    except OSError:
        return None
    checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return payload if hashlib.sha256(payload).digest() == checksum else None


def _environment(name: str, constants: list[Any]) -> Environment:
    """Give a called function its constants, which are all that compiled code reads.

    Numba would also import the function's module, and for its array functions that means SciPy's
    linear algebra: a fifth of a second in every job.
    """
    if (environment := lookup_environment(name)) is None:
        environment = Environment._memo[name] = Environment({"__name__": __name__})
        environment.consts[:], environment.env_name = constants, name
    return environment


@functools.cache
def _folder_of(package: Path) -> Path:
    digest = hashlib.sha256()
    shared = map(Path(__file__).with_name, _SHARED)
    for file in [*shared, *sorted(package.glob("*.py"))]:
        digest.update(file.read_bytes())
    return cache_folder() / f"{package.name}-{digest.hexdigest()[:16]}"


def kernel(function: Function) -> Function:
    """Compile `function` on first use. It may call the kernels of its package and shared ones."""
    return _compiled(function, forceinline=False)


def inlined_kernel(function: Function) -> Function:
    """Compile a large kernel into each kernel that calls it, so that it rounds in just one way.

    A kernel that is too large to be inlined exists twice: alone, and optimised again within its
    caller, with its sums in another order. A process that compiles them runs the first, and one
    that loads the caller from the cache runs the second.
    """
    return _compiled(function, forceinline=True)


def _compiled(function: Function, forceinline: bool) -> Function:
    dispatcher: Any = numba.njit(
        function, error_model="numpy", fastmath=_FAST_MATH, nogil=True, forceinline=forceinline
    )
    # Numba has no public hook for a cache. The tests fail if a release moves this one.
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def _bit_cast(_: Any, value: Any) -> Any:
    result = numba.int64 if value == numba.float64 else numba.float64

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(result))

    return result(value), generate


#: In a kernel, this reads a float's 64 bits as an integer, or the reverse.
reinterpreted: Any = intrinsic(_bit_cast)
