import os
import subprocess
import sys

HEADER = "from nonignorable.estimators.jit import kernel\n"


def test_an_edit_to_a_called_kernel_is_noticed_and_no_cache_lands_beside_the_source(tmp_path):
    package = tmp_path / "kernels"
    package.mkdir()
    outer = "from kernels.inner import inner\n@kernel\ndef outer():\n    return inner()\n"
    (package / "outer.py").write_text(HEADER + outer)

    def answer_and_cache_hits(value):
        (package / "inner.py").write_text(f"{HEADER}@kernel\ndef inner():\n    return {value}\n")
        script = "from kernels.outer import outer; print(outer(), len(outer.stats.cache_hits))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", script]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert answer_and_cache_hits(1) == ["1", "0"]
    assert answer_and_cache_hits(1) == ["1", "1"]
    assert answer_and_cache_hits(2) == ["2", "0"]
    assert sorted(path.name for path in package.iterdir()) == ["inner.py", "outer.py"]
