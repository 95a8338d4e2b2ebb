"""The disk cache of compiled kernels.

Numba's own misses an edit to a called function in another file, trusts whatever it reads, and
keeps an index that two processes can overwrite with each other's code. This one has no index: a
file is named after all that its code depends on, and begins with its checksum.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from nonignorable.atomic import atomic_path

#: The modules whose kernels every package may call.
_SHARED = ["jit.py", "elementary.py", "triangular.py", "conditional.py"]
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._folder = _folder_of(Path(function.__code__.co_filename).parent)
        self._name = f"{function.__module__}.{function.__qualname__}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """None, which makes Numba compile, unless the file is there and whole."""
        try:
            stored = self._file(sig, target_context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(payload).digest() != checksum:
            return None
        # Compiled code needs only the runtime. Numba's own cache also loads all that compiling
        # does.
        rtsys.initialize(target_context)
        return CompileResult._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:
            return
        payload = dumps(cres._reduce())
        # On a full or read-only disk, the next process compiles again.
        with contextlib.suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with atomic_path(self._file(sig, cres.codegen)) as temporary:
                temporary.write_bytes(hashlib.sha256(payload).digest() + payload)

    def _file(self, signature: Any, codegen: Any) -> Path:
        processor = codegen.magic_tuple()
        key = repr((signature, processor, numba.__version__, sys.version_info[:2]))
        return self._folder / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.nbc"


@functools.cache
def _folder_of(package: Path) -> Path:
    digest = hashlib.sha256()
    shared = map(Path(__file__).with_name, _SHARED)
    for file in [*shared, *sorted(package.glob("*.py"))]:
        digest.update(file.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("nonignorable")
    return Path(root) / f"{package.name}-{digest.hexdigest()[:16]}"
