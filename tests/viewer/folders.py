"""Experiment folders for the viewer: made up, or being filled by a real `cairn run`."""

import subprocess
from contextlib import contextmanager

from cairn_eval.harness.record.rows import Row, format_rows
from tests.analysis.made_up import write_graph
from tests.service.server import CAIRN, running

HOSTILE = '"></pre></svg><img src=x onerror=alert(1)><script>alert(1)</script>'
ENDLESS = "branches-2x200"
"""Under `experimenting` it takes far longer than any test."""


def made_up(folder, *, task="task", **graph):
    """One solved run of 900 s, `cairn.sqlite`, and a voided try at it that left no file."""
    write_graph(folder / "graphs/cairn.sqlite", **graph)
    about = {"suite": "suite", "task": task, "arm": "cairn", "epoch": 1, "source": "simulated"}
    solved = {"status": "solved", "seconds": 900, "graph": "graphs/cairn.sqlite"}
    failed = {"status": "error", "end_reason": "sandbox", "seconds": 0}
    for table, fields in {"runs.csv": solved, "voided.csv": failed}.items():
        row = Row(**about, **fields, total_tokens=12_345, cost_usd=1.5)
        (folder / table).write_text(format_rows([row]), encoding="utf-8")
    return folder


def viewing(folder, *options):
    return running("view", folder, "--no-browser", *options)


@contextmanager
def experimenting(folder, tasks, latency=2):
    command = f"run smoke --model sim --arms cairn --tasks {tasks} -M latency={latency} --no-report"
    arguments = [*CAIRN, *command.split(), "--out", folder]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()
