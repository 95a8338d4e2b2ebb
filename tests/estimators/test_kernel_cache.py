import os
import subprocess
import sys

import pytest

HEADER = "from nonignorable.estimators.jit import kernel\n"


@pytest.fixture
def call(tmp_path):
    """Gives a kernel's answer in a new process, and whether it came from the cache."""
    package = tmp_path / "kernels"
    package.mkdir()
    outer = "from kernels.inner import inner\n@kernel\ndef outer():\n    return inner()\n"
    (package / "outer.py").write_text(HEADER + outer)

    def run(value, setup="", **environment):
        (package / "inner.py").write_text(f"{HEADER}@kernel\ndef inner():\n    return {value}\n")
        script = "from kernels.outer import outer; print(outer(), len(outer.stats.cache_hits))"
        inherited = {name: text for name, text in os.environ.items() if name != "NUMBA_CPU_NAME"}
        environment = inherited | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | environment
        command = [sys.executable, "-B", "-c", setup + script]
        answer, hits = subprocess.check_output(command, cwd=tmp_path, env=environment).split()
        return int(answer), bool(int(hits))

    return run


def test_an_edit_to_a_called_kernel_is_noticed_and_no_cache_lands_beside_the_source(call, tmp_path):
    assert [call(1), call(1), call(2)] == [(1, False), (1, True), (2, False)]
    assert sorted(path.name for path in (tmp_path / "kernels").iterdir()) == [
        "inner.py",
        "outer.py",
    ]


@pytest.mark.parametrize("damage", ["truncated", "flipped"])
def test_a_damaged_cache_is_rebuilt(call, tmp_path, damage):
    call(1)
    for file in (tmp_path / "cache").rglob("*.nbc"):
        content = bytearray(file.read_bytes())
        content[len(content) // 2] ^= 1
        file.write_bytes(content[:100] if damage == "truncated" else content)
    assert [call(1), call(1)] == [(1, False), (1, True)]


def test_a_full_disk_costs_only_the_cache(call, tmp_path):
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); "
    assert call(1, no_room) == (1, False)
    assert [path for path in (tmp_path / "cache").rglob("*.*") if path.stat().st_size] == []


def test_each_processor_has_files_of_its_own(call, tmp_path):
    call(1)
    ours = {file: file.read_bytes() for file in (tmp_path / "cache").rglob("*.*")}
    assert call(1, NUMBA_CPU_NAME="generic") == (1, False)
    # With no file in common, there is nothing for two nodes to race over.
    assert ours == {file: file.read_bytes() for file in ours}
    assert [call(1), call(1, NUMBA_CPU_NAME="generic")] == [(1, True), (1, True)]


HAMILTONIAN_CHAIN = """
import numpy as np
from nonignorable.estimators.dropout import mnar
from nonignorable.estimators.dropout.regressions import Priors, Units

rng = np.random.default_rng(0)
y = rng.normal(size=(90, 3))
y[:20, 2] = y[:10, 1] = np.nan
target = mnar.build_target(y, Priors(Units.of([y])))
print(mnar.sample(target, np.zeros((1, 11)), np.eye(11) / 100, 5, rng).tolist())
"""


@pytest.mark.slow
def test_a_chain_is_the_same_to_the_last_bit_whether_it_was_compiled_or_loaded(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", HAMILTONIAN_CHAIN]
    compiled, loaded = (subprocess.check_output(command, env=environment) for _ in range(2))
    assert compiled == loaded
