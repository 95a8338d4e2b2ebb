"""Measuring calls and commands."""

import resource
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def cpu_seconds(function, *arguments):
    began = time.process_time()
    function(*arguments)
    return time.process_time() - began


def cost_of(module, *arguments, folder=None, python=sys.executable):
    """Of `python -m module`, with the processes that it starts."""
    # A process inherits its parent's peak memory, so a small go-between starts it.
    command = [sys.executable, __file__, python, "-m", module, *map(str, arguments)]
    return Cost(*map(float, subprocess.check_output(command, cwd=folder).split()))


if __name__ == "__main__":
    began = time.perf_counter()
    subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, megabytes)
