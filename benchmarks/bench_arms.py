"""What coordination costs in `adaptive` beside `cairn` and Direct, under the scripted model.

It is simulated, at 1 s a call, and says nothing about skill. Direct is not run on the wide tasks:
it makes one call for each note, which at these sizes is over twice `cairn`'s time.
"""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from benchmarks.figure import Figure
from tests.runs import run

WIDE = ["branches-6x8", "branches-10x5", "branches-12x8", "branches-18x3", "branches-24x4"]


def pair(task, arms):
    """Each arm's row, with the size of its first request."""
    with tempfile.TemporaryDirectory() as folder:
        result = run(folder, model="sim", model_args={"latency": 1}, arms=arms, tasks=task)
        assert all(row["status"] == "solved" for row in result.rows), result.rows
        return {
            row["arm"]: dict(row)
            | {"first": result.events("model_call", row=row)[0].detail["input"]}
            for row in result.rows
        }


def figure(work, rows, column, unit, peer, at_most):
    ours, theirs = (float(rows[arm][column]) for arm in ("adaptive", peer))
    return Figure(f"adaptive, {work} (simulated)", ours, unit, peer, theirs, at_most)


def measure():
    # A run mostly sleeps, so several can share the cores.
    with ProcessPoolExecutor(4, get_context("spawn")) as pool:
        wide = {task: pool.submit(pair, task, "cairn,adaptive") for task in reversed(WIDE)}
        easy = pool.submit(pair, "power", "direct,adaptive").result()
    yield figure("first request on power", easy, "first", "tokens", "direct", 1.15)
    yield figure("tokens on power", easy, "total_tokens", "tokens", "direct", 1.2)
    for task in WIDE:
        rows = wide[task].result()
        yield figure(f"tokens on {task}", rows, "total_tokens", "tokens", "cairn", 0.5)
        yield figure(f"time on {task}", rows, "seconds", "s", "cairn", 1.1)
