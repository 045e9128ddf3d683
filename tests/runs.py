"""Runs real experiments. Only the model is scripted.

A script is a closure that looks into its session and leaves notes for its test. So where there is
one, the run process's own code runs as a task in the test's process, at the end of a real channel.
"""

import asyncio
import inspect
import socket
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch
from uuid import uuid4
from weakref import WeakSet

import psutil
import pytest
from inspect_ai.model import (
    ChatMessageAssistant,
    ModelOutput,
    ModelUsage,
    modelapi,
)
from inspect_ai.tool import ToolCall

from cairn_eval.graph.store import Store
from cairn_eval.harness.experiment import launch as launching
from cairn_eval.harness.experiment.launch import Observer, launch
from cairn_eval.harness.experiment.messages import Channel
from cairn_eval.harness.experiment.plan import make_plan
from cairn_eval.harness.experiment.processes import RunProcess
from cairn_eval.harness.experiment.settings import Experiment
from cairn_eval.harness.models.provider import adapt
from cairn_eval.harness.scoring.checker import Checker
from cairn_eval.harness.session import current_session
from cairn_eval.simulation.provider import ScriptedModel
from cairn_eval.simulation.request import Request

FAIL = object()
"""An overflow that no compaction mends, and so the end of the session."""
CUT = object()
"""A reply that reaches the limit on its length."""
REFUSE = object()
"""A reply that the provider withholds on policy grounds."""

_scripts = {}
_failed = WeakSet()


@modelapi(name="script")
def script_model():
    class Script(ScriptedModel):
        async def generate(self, input, tools, tool_choice, config):
            request = Request(list(input), tools)
            session = current_session()
            reply = FAIL if session in _failed else _scripts[self.model_name](request, session)
            reply = await reply if inspect.isawaitable(reply) else reply
            if reply is FAIL:
                _failed.add(session)
                provider = adapt(session.model)
                provider.proven = True  # Or else the overflow would not be the agent's.
                session.run.health.answered(provider)
                return ModelOutput.from_content("script", "", stop_reason="model_length")
            if reply is CUT:
                return ModelOutput.from_content("script", "Let me", stop_reason="max_tokens")
            if reply is REFUSE:
                return ModelOutput.from_content("script", "", stop_reason="content_filter")
            if reply is None:
                return await super().generate(input, tools, tool_choice, config)
            if isinstance(reply, str):
                message = ChatMessageAssistant(content=reply)
            else:
                made = reply if isinstance(reply, list) else [reply]
                # Like some providers, it repeats its tool-call ids.
                calls = [ToolCall(f"call_{n}", *call) for n, call in enumerate(made)]
                message = ChatMessageAssistant(content="", tool_calls=calls)
            output = ModelOutput.from_message(message)
            output.usage = ModelUsage(input_tokens=90, output_tokens=10, total_tokens=100)
            return output

    return Script


@dataclass
class InThisProcess:
    channel: Channel
    serving: asyncio.Task

    @classmethod
    async def start(cls, serve, sweep, output):
        ours, theirs = socket.socketpair()
        return cls(await Channel.open(ours), asyncio.create_task(serve(theirs)))

    async def dismiss(self, seconds):
        await self.end()

    async def end(self):
        self.channel.close()
        await self.serving


@dataclass
class Result:
    folder: Path
    rows: list
    causes: list

    @property
    def row(self):
        (row,) = self.rows
        return row

    @property
    def ending(self):
        return self.row["status"], self.row["end_reason"]

    def events(self, *kinds, row=None):
        with Store(self.folder / (row or self.row)["graph"], read_only=True) as store:
            return store.events.read(kinds=kinds or None)

    def graph(self, row=None):
        with Store(self.folder / (row or self.row)["graph"], read_only=True) as store:
            return store.project("proj_001").snapshot()

    def results(self, function):
        """What each call of a tool was answered with: its text, or its error."""
        return [
            event.detail["error"] or event.detail["text"]
            for event in self.events("message")
            if event.detail.get("function") == function
        ]


def run(folder, script=None, **settings):
    """Run an experiment, by default `direct` on the smoke task `power` under `sim`.

    `script(request, session)`, which may be async, plays the model. It returns a `call(...)`, a
    list of them, a text, `FAIL`, or None to leave that reply to `sim`.
    """
    model = "sim"
    if script:
        model = f"script/{uuid4().hex}"
        _scripts[model.removeprefix("script/")] = script
    defaults = {"model": model, "arms": "direct", "cutoff": 60, "out": folder}
    if settings.get("model", "sim") == "sim":
        defaults["model_args"] = {"latency": 0}
    if "suites" not in settings:
        defaults["tasks"] = "power"
    causes = []

    class Causes(Observer):
        def row(self, row, cause):
            causes.append(cause)

    plan = make_plan(Experiment.of(defaults | settings))
    with patch.object(launching, "RunProcess", InThisProcess if script else RunProcess):
        coordinator = asyncio.run(launch(plan, Causes()))
    return Result(Path(folder), list(coordinator.folder.rows.values()), list(filter(None, causes)))


def turn(request):
    """How many replies the session has had."""
    return sum(message.role == "assistant" for message in request.messages)


def in_turn(*replies):
    """A script that gives these replies in order, and then leaves the session to `sim`."""
    return lambda request, session: dict(enumerate(replies)).get(turn(request))


async def until(condition, seconds=60):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.01)


def sleeper():
    """A `sleep` command that no other test runs, and a function that counts its processes."""
    seconds = str(10**6 + uuid4().int % 10**8)

    def count():
        processes = psutil.process_iter(["cmdline"])
        return sum(process.info["cmdline"] == ["sleep", seconds] for process in processes)

    return f"sleep {seconds}", count


@pytest.fixture
def slow_checker(monkeypatch):
    """Makes every check take a second more, as FrontierMath's do."""

    scores = Checker.scores

    async def slowed(checker, state):
        await asyncio.sleep(1)
        return await scores(checker, state)

    monkeypatch.setattr(Checker, "scores", slowed)
