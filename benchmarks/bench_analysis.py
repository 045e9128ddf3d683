"""The bootstrap against SciPy's, and whole reports against their limits. The rows are made up."""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.figure import Figure
from cairn_eval.analysis.stats.fit import fit_line
from tests.analysis.made_up import noisy_runs, write_experiment, write_table


def cpu_ms(work, repeats):
    return 1000 * np.median(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeats))


def bootstrap():
    rng = np.random.default_rng(0)
    x, y = rng.normal(6, 0.7, 52), rng.normal(0, 0.4, 52)

    def scipys(statistic):
        options = {"paired": True, "n_resamples": 10_000, "method": "percentile", "rng": rng}
        return lambda: stats.bootstrap((x, y), statistic, **options)

    work = "10,000 bootstrap fits of 52 tasks; ours also gives the band"
    ours = cpu_ms(lambda: fit_line(x, y, np.arange(52), rng), repeats=9)
    looped = cpu_ms(scipys(lambda x, y: stats.linregress(x, y).slope), repeats=1)
    yield Figure(work, ours, "ms", "scipy.stats.bootstrap over linregress", looped, at_most=0.1)
    vectorised = cpu_ms(scipys(lambda x, y, axis: stats.linregress(x, y, axis=axis).slope), 9)
    yield Figure(work, ours, "ms", "the same, vectorised", vectorised)


def report(folder):
    """The wall seconds and peak megabytes of `cairn report`, start-up included."""
    start = time.perf_counter()
    command = [Path(sys.executable).with_name("cairn"), "report", folder]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"cairn report failed on {folder}"
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def measure():
    yield from bootstrap()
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
