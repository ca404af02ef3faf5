"""Timers that the benchmarks share."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple


def measure_median_seconds(function: Callable[[int], object], repeat_count: int = 9) -> float:
    """Return the median time of `function(i)`, after one call to warm it up."""
    times = []
    for i in range(repeat_count + 1):
        start = time.perf_counter()
        function(i)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


class Usage(NamedTuple):
    """The resources that a process used."""

    cpu_seconds: float
    peak_megabytes: float


_MEASURE_CHILD = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def execute_python(*arguments: object) -> None:
    """Run Python with `arguments` in a new process, with no overhead for measuring it."""
    subprocess.run([sys.executable, *map(str, arguments)], stderr=subprocess.DEVNULL, check=True)


def run_python(*arguments: object) -> Usage:
    """Run Python with `arguments` in a new process, and return the resources that it used.

    A small process starts it, because on Linux a child's peak memory includes its parent's.
    """
    command = [sys.executable, "-c", _MEASURE_CHILD, sys.executable, *map(str, arguments)]
    return Usage(*map(float, subprocess.check_output(command).split()))
