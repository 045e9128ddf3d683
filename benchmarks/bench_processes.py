"""What runs in processes of their own do to each other, and what such a process costs.

A Cairn run under `sim` is timed alone, and beside a neighbour that misbehaves from before its start
until after its end. Then whole experiments with an instant model are timed, from their tenth row to
their last, so that start-up is left out.
"""

import asyncio
import secrets
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import psutil
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.log import transcript
from inspect_ai.scorer import includes

from benchmarks.figure import Figure
from cairn_eval.harness.arm import arm
from cairn_eval.harness.experiment.launch import Observer, launch
from cairn_eval.harness.experiment.plan import make_plan
from cairn_eval.harness.experiment.settings import Experiment
from cairn_eval.harness.record.rows import RunKey

ROUNDS, RUNS = 3, 160
TIMED = RunKey("smoke", "branches-5x4", 1, "cairn")
NEIGHBOURS = {
    "blocks": "blocks its process",
    "copies": "copies 1,000 files",
    "logs": "writes a 100 MB log",
}


@task
def nuisance():
    files = {f"file-{number}": secrets.token_hex(2000) for number in range(1000)}
    samples = [
        Sample("", id=name, files=files if name == "copies" else None) for name in NEIGHBOURS
    ]
    return Task(samples, scorer=includes())


@arm
async def neighbour(run):
    if run.state.sample_id == "blocks":
        time.sleep(3)
    if run.state.sample_id == "logs":
        for _ in range(100):
            transcript().info(secrets.token_hex(500_000))


class UntilTheTimedRunEnds(Observer):
    def begin(self, coordinator):
        self.queue = coordinator.queue

    def row(self, row, cause):
        assert row.status != "error", cause
        if row.key == TIMED:
            self.queue.clear()


def seconds_beside(name):
    suites = [{"name": "smoke", "tasks": TIMED.task}, "nuisance"]
    settings = {"model": "sim", "model_args": {"latency": 1}, "parallel": 2, "cpus": 1}
    others = [RunKey("nuisance", name, epoch, "neighbour") for epoch in range(1, 100) if name]
    with tempfile.TemporaryDirectory() as folder:
        plan = make_plan(
            Experiment.of(settings | {"suites": suites, "arms": "cairn,neighbour", "out": folder})
        )
        plan = replace(plan, runs=[*others[:1], TIMED, *others[1:]])
        row = asyncio.run(launch(plan, UntilTheTimedRunEnds())).folder.rows[TIMED]
    assert row.status == "solved"
    return row.seconds


def instant_experiment(parallel):
    """Runs a second, and the memory of one run process half-way."""
    command = [Path(sys.executable).parent / "cairn", "run", "--model", "sim", "-M", "latency=0"]
    command += ["--tasks", "power", "--epochs", str(RUNS // 2), "--no-report", "--cpus", "1"]
    command += ["--parallel", str(parallel)]
    times = []
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process,
    ):
        for line in process.stdout:
            if line.startswith("["):
                times.append(time.perf_counter())
                if len(times) == RUNS // 2:
                    keeper = psutil.Process(process.pid).children()[0]
                    memory = [each.memory_full_info() for each in (*keeper.children(), keeper)]
    assert process.returncode == 0
    return (RUNS - 10) / (times[-1] - times[9]), memory


def measure():
    rounds = [[seconds_beside(name) for name in (None, *NEIGHBOURS)] for _ in range(ROUNDS)]
    alone, *beside = map(median, zip(*rounds, strict=True))
    for what, seconds in zip(NEIGHBOURS.values(), beside, strict=True):
        yield Figure(f"A run whose neighbour {what}", seconds, "s", "alone", alone, at_most=1.02)
    (one, _), (two, (process, keeper)) = instant_experiment(1), instant_experiment(2)
    yield Figure("Runs with an instant model, 2 at once", two, "/s", "1", one, at_least=1.7)
    own, resident = (process.uss + keeper.uss) / 1e6, process.rss / 1e6
    work = "Memory that a run process and its keeper add"
    yield Figure(work, own, "MB", "its resident size, shared pages included", resident)
