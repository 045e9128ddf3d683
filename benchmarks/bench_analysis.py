"""The bootstrap against SciPy's, and whole reports against their limits. The rows are made up."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.figure import Figure
from cairn_eval.analysis.fit import fit_line
from tests.analysis.made_up import noisy_runs, write_experiment, write_table


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def bootstrap():
    rng = np.random.default_rng(0)
    x, y = rng.normal(6, 0.7, 52), rng.normal(0, 0.4, 52)
    ours = np.median([cpu_seconds(lambda: fit_line(x, y, np.arange(52), rng)) for _ in range(9)])
    theirs = cpu_seconds(
        lambda: stats.bootstrap(
            (x, y),
            lambda x, y: stats.linregress(x, y).slope,
            paired=True,
            n_resamples=10_000,
            method="percentile",
            rng=rng,
        )
    )
    work = "10,000 bootstrap fits of 52 tasks, with the band and break-even"
    return Figure(work, 1000 * ours, "ms", "scipy.stats.bootstrap", 1000 * theirs, at_most=0.1)


def report(folder):
    """The wall seconds and peak megabytes of `cairn report`, start-up included."""
    start = time.perf_counter()
    command = [Path(sys.executable).with_name("cairn"), "report", folder]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"cairn report failed on {folder}"
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def measure():
    yield bootstrap()
    rng = np.random.default_rng(0)
    design = {"epochs": 2, "slope": 0.3, "token_ratio": 4}
    with tempfile.TemporaryDirectory() as scratch:
        runs = noisy_runs(rng, tasks=52, **design)
        seconds, _ = report(write_experiment(Path(scratch, "full"), runs, text="A finding. " * 80))
        work = "Report of 52 tasks, 2 epochs, with 208 graph files"
        yield Figure(work, seconds, "s", "limit", 15, at_most=1)
        for rows in (5_000, 50_000):
            runs = noisy_runs(rng, tasks=rows // 4, **design)
            seconds, megabytes = report(write_table(Path(scratch, str(rows)), runs))
            yield Figure(f"Report of {rows:,} rows", seconds, "s", "limit", 60, at_most=1)
            yield Figure(f"Report of {rows:,} rows", megabytes, "MB", "limit", 1000, at_most=1)
