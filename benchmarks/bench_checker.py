"""What checking a FrontierMath answer adds to the clock, and how reading problems scales."""

import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import anyio
from inspect_ai.scorer import CORRECT

from benchmarks.figure import Figure
from cairn_eval.tasks.frontiermath.checker import check_submission
from cairn_eval.tasks.frontiermath.suite import sandbox_spec
from cairn_eval.tasks.problems.reader import read_problems
from tests.harness.sandboxes.base_image import build_base_image

ROUNDS = 7
CODE = "def answer(): return 214"


def measure():
    os.environ["CAIRN_BASE_IMAGE"] = image = build_base_image()
    bare = ["docker", "run", "--rm", "--network=none", image, "python3", "-c", CODE]
    for kind in ("docker", "bwrap"):
        ours, theirs = [], []
        for _ in range(ROUNDS):
            ours.append(milliseconds(anyio.run, check, kind))
            theirs.append(milliseconds(subprocess.check_call, bare))
        work = f"Check an integer answer in a fresh {kind} sandbox"
        yield Figure(work, median(ours), "ms", "a bare `docker run --rm`", median(theirs))

    with tempfile.TemporaryDirectory() as folder:
        small, large = (time_to_read(Path(folder), count) for count in (1_000, 10_000))
    yield Figure("Read 10,000 problems from YAML", large, "ms", "1,000", small)


async def check(kind):
    assert (await check_submission(CODE, "214", sandbox_spec(kind))).value == CORRECT


def time_to_read(folder, count):
    path = folder / "problems.yaml"
    entry = "- {{id: q{0}, statement: What is {0} + 0, answer: {0}, source: made up}}\n"
    path.write_text("".join(map(entry.format, range(count))))
    return median(milliseconds(read_problems, path) for _ in range(3))


def milliseconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - started) * 1000
