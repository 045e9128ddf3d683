"""What Codex as the loop costs on the clock, beside inspect-swe. It needs Docker."""

import os
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

from inspect_ai.log import read_eval_log

from benchmarks.figure import Figure
from cairn_eval.graph.store import Store
from tests.harness.sandboxes.base_image import build_base_image
from tests.ledger import Ledger, calls, says

BIN = Path(sys.executable).parent
CALLS, LONG = 20, 120
PADDING = "words " * 400
TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match
from cairn_eval.harness.loops.bridged.coding_agents import codex
from cairn_eval.harness.sandboxes.configs import DockerConfig

@task
def trivial():
    (package,) = codex().files.values()
    config = DockerConfig(host_files=[("/usr/local/bin/codex", package / "bin/codex")])
    return Task([Sample("Say 1.", target="1")], scorer=match(), sandbox=("cairn-docker", config))
"""
OURS = "cairn run trivial.py --arms codex --out out --no-report"
THEIRS = "inspect eval trivial.py --solver inspect_swe/codex_cli -S version=sandbox --display none"


def requests_of(command, folder, count):
    """When each request came. Codex answers a call of a tool that it lacks at once."""
    times = []

    def reply(request):
        times.append(time.time())
        if len(times) <= count:
            return calls("nothing", number=len(times), padding=PADDING)
        return calls("submit_answer", answer="1") if command == OURS else says("1")

    program, *arguments = command.split()
    Path(folder, "trivial.py").write_text(TASK)
    with Ledger(reply, count=lambda value: 1, keep_requests=False) as ledger:
        subprocess.run(
            [BIN / program, *arguments, "--model", ledger.model],
            cwd=folder,
            env=os.environ | ledger.env,
            stdout=subprocess.DEVNULL,
            check=True,
        )
    assert len(times) == count + 1
    return times


def call_ms(times):
    return 1000 * median(later - earlier for earlier, later in pairwise(times))


def measure():
    os.environ["CAIRN_BASE_IMAGE"] = build_base_image()
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = requests_of(OURS, folder, LONG), requests_of(THEIRS, folder, 10)
        (file,) = Path(folder, "out").rglob("*.sqlite")
        with Store(file, read_only=True) as store:
            clock_started = store.events.read(kinds=["run_started"])[0].at
        (log,) = Path(folder, "logs").glob("*.eval")
        events = read_eval_log(log).samples[0].events
    # Its sandbox's start is left out, as ours is.
    solving = next(each for each in events if each.event == "span_begin" and each.name == "solvers")
    first, peer = ours[0] - clock_started, theirs[0] - solving.timestamp.timestamp()
    call = "A bridged call, with Codex's and the server's own time"
    short, long = call_ms(ours[: CALLS + 1]), call_ms(ours[-CALLS - 1 :])
    return [
        Figure(
            "From the clock's start to Codex's first request", first, "s", "inspect-swe", peer, 0.5
        ),
        Figure(call, short, "ms", "the limit", 50, at_most=1),
        Figure("The same, after 100 turns and 270 kB", long, "ms", "the limit", 50, at_most=1),
        Figure(call, short, "ms", "inspect-swe", call_ms(theirs)),
    ]
