"""Runs real experiments in the test's process. Only the model is scripted."""

import asyncio
import inspect
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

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
from cairn_eval.harness.experiment.launch import Observer, launch
from cairn_eval.harness.experiment.plan import make_plan
from cairn_eval.harness.experiment.settings import Experiment
from cairn_eval.harness.scoring.answers import checker_of
from cairn_eval.harness.session import current_session
from cairn_eval.simulation.provider import ScriptedModel
from cairn_eval.simulation.request import Request

FAIL = object()
"""A reply that the provider withholds. Given every time, it fails the session."""

_scripts = {}


@modelapi(name="script")
def script_model():
    class Script(ScriptedModel):
        async def generate(self, input, tools, tool_choice, config):
            request = Request(list(input), tools)
            reply = _scripts[self.model_name](request, current_session())
            reply = await reply if inspect.isawaitable(reply) else reply
            if reply is FAIL:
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

    runner = asyncio.run(launch(make_plan(Experiment.of(defaults | settings)), Causes()))
    return Result(Path(folder), list(runner.folder.rows.values()), list(filter(None, causes)))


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

    def slowed(task):
        async def check(state):
            await asyncio.sleep(1)
            return await checker_of(task)(state)

        return check

    monkeypatch.setattr("cairn_eval.harness.experiment.runner.checker_of", slowed)
