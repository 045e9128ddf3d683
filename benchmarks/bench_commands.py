"""Six sessions of 50 short commands each, beside Inspect's `react()` and `bash()` as they come.

The model is a server in another process that answers at once. Inspect gets its `local` sandbox,
its fastest, which isolates nothing and runs only this file's `echo`.
"""

import os
import tempfile
import time
from unittest.mock import patch

import anyio
from inspect_ai import Task, eval
from inspect_ai.agent import react
from inspect_ai.agent import run as run_agent
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.solver import solver
from inspect_ai.tool import bash

from benchmarks.figure import Figure
from cairn_eval.harness.arm import arm
from tests.ledger import KEY, MODEL, calls, ledger_process, says
from tests.runs import run

SESSIONS, COMMANDS = 6, 50


def reply(request):
    done = sum(message["role"] == "tool" for message in request["messages"])
    return calls("bash", command=f"echo {done}") if done < COMMANDS else says("Done.")


async def at_once(work):
    async with anyio.create_task_group() as group:
        for _ in range(SESSIONS):
            group.start_soon(work)


@arm
async def six_sessions(run):
    async def one():
        async with run.session("worker") as session:
            await session.work()

    await at_once(one)


def ours(url):
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, LEDGER_API_KEY=KEY):
        result = run(folder, arms="six_sessions", model=MODEL, base_url=url, cutoff=600)
        assert len(result.results("bash")) == SESSIONS * COMMANDS
        return float(result.row["seconds"])


def stock(url):
    seconds = []

    @solver
    def six_agents():
        async def solve(state, generate):
            started = time.perf_counter()
            await at_once(lambda: run_agent(react(tools=[bash()], submit=False), "Count."))
            seconds.append(time.perf_counter() - started)
            return state

        return solve

    with tempfile.TemporaryDirectory() as logs:
        model = get_model(MODEL, base_url=url, api_key=KEY, memoize=False)
        task = Task([Sample("Count.")], solver=six_agents(), sandbox="local")
        (log,) = eval(task, model, log_dir=logs, display="none")
        events = log.samples[0].events
        assert sum(e.event == "tool" and not e.error for e in events) == SESSIONS * COMMANDS
    return seconds[0]


def measure():
    with (
        ledger_process(f"{__name__}:reply", count="builtins:len") as url,
        tempfile.TemporaryDirectory() as empty,
    ):
        mine = ours(url)
        # Inspect's `bash()` is a login shell, whose cost depends on the user's profile.
        for home, profile in ((os.environ["HOME"], "this user's profile"), (empty, "no profile")):
            with patch.dict(os.environ, HOME=home):
                theirs = stock(url)
            against = f"`react()` and `bash()`, {profile}"
            yield Figure("Six sessions, 50 commands each", mine, "s", against, theirs, at_most=0.5)
