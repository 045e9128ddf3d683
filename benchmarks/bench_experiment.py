"""A run must cost no more at the end of a 10,000-run experiment than at its start.

One simulated experiment starts in an empty folder, and shows what a process gathers as it goes.
Then copies of its runs fill the folder but for the last few, and the same command makes those.
"""

import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from itertools import cycle, pairwise
from pathlib import Path
from statistics import median

import psutil

from benchmarks.figure import Figure
from cairn_eval.harness.experiment.plan import all_runs
from cairn_eval.harness.experiment.settings import read_experiment
from cairn_eval.harness.record.rows import format_rows, read_rows

RUNS = 10_000
FIRST_RUNS = 300
WINDOW = 60
"""Runs that are timed together."""
COMMAND = [Path(sys.executable).parent / "cairn", "run", "--model", "sim", "-M", "latency=0"]
COMMAND += ["--tasks", "power", "--epochs", str(RUNS // 2), "--no-report"]


@dataclass(frozen=True)
class Reading:
    """Taken as a run ends, of the coordinator, its run process and that one's keeper."""

    seconds: float
    cpu_seconds: float
    megabytes: float


def read(coordinator, started):
    cpu_seconds = megabytes = 0
    (keeper,) = coordinator.children()
    for process in (coordinator, keeper, *keeper.children()):
        cpu_seconds += sum(process.cpu_times()[:4])
        megabytes += process.memory_full_info().pss / 1e6  # A page that they share counts once.
    return Reading(time.perf_counter() - started, cpu_seconds, megabytes)


def watch(folder, runs):
    """Make `runs` runs in `folder`, with a reading after each pair."""
    readings, ended, started = [], 0, time.perf_counter()
    with subprocess.Popen(
        [*COMMAND, "--out", folder], stdout=subprocess.PIPE, text=True
    ) as process:
        for line in process.stdout:
            ended += line.startswith("[")
            if line.startswith("[") and ended % 2 == 0:
                readings.append(read(psutil.Process(process.pid), started))
            if ended == runs:
                process.terminate()
                break
        process.communicate()
    assert ended == runs
    return readings


def fill(folder, left):
    """Give all runs but the last `left` the row, the graph file and the log of a real one."""
    real = [row for row in read_rows(folder / "runs.csv") if row.status != "error"]
    made, rows = {row.key for row in real}, list(real)
    keys = list(all_runs(read_experiment(folder / "experiment.yaml")[0]))[:-left]
    for n, (key, row) in enumerate(zip(keys, cycle(real))):
        if key not in made:
            files = {"graph": f"graphs/{n}.sqlite", "log": f"logs/{n}.eval"}
            for column, name in files.items():
                (folder / name).hardlink_to(folder / row[column])
            rows.append(replace(row, **key._asdict(), **files))
    (folder / "runs.csv").write_text(format_rows(rows))


def milliseconds_a_run(readings, clock):
    times = [getattr(each, clock) for each in readings]
    return median(later - earlier for earlier, later in pairwise(times)) * 500


def measure():
    with tempfile.TemporaryDirectory() as name:
        first = watch(Path(name), FIRST_RUNS)
        fill(Path(name), left=WINDOW + 20)
        last = watch(Path(name), WINDOW + 10)
    pairs = WINDOW // 2
    start, aged, end = first[5 : 5 + pairs], first[-pairs:], last[-pairs:]
    for clock, words in (("seconds", "Time"), ("cpu_seconds", "CPU time")):
        early = milliseconds_a_run(start, clock)
        for readings, when in ((aged, f"a process's {FIRST_RUNS}th"), (end, f"the {RUNS:,}th")):
            late = milliseconds_a_run(readings, clock)
            work = f"{words} of {when} run, set-up included"
            yield Figure(work, late, "ms", "at the start", early, at_most=1.15)
    early = start[-1].megabytes
    for readings, runs in ((aged, FIRST_RUNS), (end, RUNS)):
        work = f"Memory after {runs:,} runs"
        yield Figure(work, readings[-1].megabytes, "MB", "at the start", early, at_most=1.25)
    work = f"Going on after {RUNS:,} runs, to the end of the first pair"
    yield Figure(work, last[0].seconds, "s", "in an empty folder", first[0].seconds, at_most=2)
