"""How soon the commands answer, beside Inspect's own."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.figure import Figure
from tests.ledger import Ledger

BIN = Path(sys.executable).parent
ROUNDS = 3
TRIVIAL_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample

@task
def trivial():
    return Task([Sample("Say hello.")])
"""


def seconds(command, *, to_first_request=False):
    program, *arguments = command.split()
    asked = []

    def latency(request):
        asked.append(time.perf_counter())
        return 0

    with tempfile.TemporaryDirectory() as folder, Ledger(latency=latency) as ledger:
        Path(folder, "trivial.py").write_text(TRIVIAL_TASK)
        started = time.perf_counter()
        subprocess.run(
            [BIN / program, *arguments],
            cwd=folder,
            env=os.environ | ledger.env,
            capture_output=True,
        )
        return (asked[0] if to_first_request else time.perf_counter()) - started


def medians(*commands, **options):
    rounds = [[seconds(command, **options) for command in commands] for _ in range(ROUNDS)]
    return [median(each) for each in zip(*rounds, strict=True)]


def measure():
    ours = ["cairn --help", "cairn run --slot 3", "cairn run --cutoff soon"]
    peer, *times = medians("inspect --help", *ours)
    for command, mine in zip(ours, times, strict=True):
        yield Figure(f"`{command}`", mine, "s", "`inspect --help`", peer, at_most=0.25)
    mine, peer = medians(
        f"cairn run --model {Ledger.model} --arms direct --tasks power --no-report",
        f"inspect eval trivial.py --model {Ledger.model} --display none",
        to_first_request=True,
    )
    yield Figure("`cairn run` to its first request", mine, "s", "`inspect eval`", peer, at_most=1)
    large, small = medians(*(f"cairn run --model sim --dry-run --epochs {n}" for n in (1000, 100)))
    yield Figure("`--dry-run` of 10,000 runs", large, "s", "of 1,000", small, at_most=10)
