"""A simulated experiment of 1,000 runs: memory and time a run must not climb as runs finish."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.figure import Figure

RUNS = 1000


def megabytes_of_all(coordinator):
    """With its run process and that one's keeper. A page that they share counts once."""
    (keeper,) = coordinator.children()
    processes = [coordinator, keeper, *keeper.children()]
    return sum(process.memory_full_info().pss for process in processes) / 1e6


def measure():
    command = [Path(sys.executable).parent / "cairn", "run", "--model", "sim", "-M", "latency=0"]
    command += ["--tasks", "power", "--epochs", str(RUNS // 2), "--no-report"]
    megabytes, times = [], []
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process,
    ):
        for line in process.stdout:
            if line.startswith("["):
                times.append(time.perf_counter())
                if len(times) % 100 == 50:
                    megabytes.append(megabytes_of_all(psutil.Process(process.pid)))
    assert process.returncode == 0
    yield Figure("Memory of a 1,000-run experiment", max(megabytes), "MB", "limit", 1000, at_most=1)
    yield Figure("Memory at its end", megabytes[-1], "MB", "at run 150", megabytes[1], at_most=1.1)
    early, late = (times[199] - times[99]) * 10, (times[-1] - times[-101]) * 10
    yield Figure("A run at its end, set-up included", late, "ms", "at run 150", early, at_most=1.5)
