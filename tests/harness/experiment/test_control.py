"""The control socket, from inside real runs. Each script plays the model and the person too."""

import asyncio
import json
import socket
import stat
from contextlib import aclosing

import pytest

from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.experiment import control, serving
from cairn_eval.harness.experiment.control_client import SOCKET, address, pulses, send
from cairn_eval.harness.experiment.interventions import read_intervention
from cairn_eval.simulation.request import call
from tests.runs import run, sleeper, turn, until


async def step_in(session, action, **fields):
    """The refusal, or None."""
    file = session.run.store.path
    try:
        intervention = read_intervention(json.dumps({"action": action, **fields}))
        await send(file.parents[1], file.name, intervention)
    except Refusal as refusal:
        return str(refusal)


def plan(*descriptions):
    intents = [call("create_intent", sources=["origin"], description=d) for d in descriptions]
    return [*intents, call("finish_reason", description="Planned.", outcome="planned")]


def actions(result):
    return [event.detail["action"] for event in result.events("intervention")]


def test_a_hint_reaches_direct_and_marks_the_run_however_long_the_path(tmp_path):
    folder = tmp_path / ("deep" * 40)
    modes = []

    async def script(request, session):
        if turn(request) == 0:
            modes.append(stat.S_IMODE((folder / SOCKET).stat().st_mode))
            await step_in(session, "hint", content="Use three-argument pow.")

    result = run(folder, script)
    assert (result.row["status"], result.row["assisted"]) == ("solved", "true")
    assert sum("three-argument" in event.detail["text"] for event in result.events("message")) == 1
    assert modes == [0o600]
    assert not (folder / SOCKET).exists()


def test_a_refused_intervention_changes_nothing_and_marks_nothing(tmp_path):
    refusals = []

    async def script(request, session):
        if turn(request) == 0:
            refusals.append(await step_in(session, "intent", description="Direct has no workers."))
            refusals.append(await step_in(session, "drop", intent="i999"))
            refusals.append(await step_in(session, "hint", content=" "))
            with pytest.raises(Refusal, match="not under way"):
                await send(tmp_path, "other.sqlite", read_intervention('{"action": "stop"}'))

    result = run(tmp_path, script)
    assert (result.row["status"], result.row["assisted"]) == ("solved", "false")
    for refusal, cause in zip(refusals, ["drop, hint, stop", "not found", "blank"], strict=True):
        assert cause in refusal
    assert result.graph().hints == ()


def test_dropping_an_intent_kills_its_workers_commands_and_stop_ends_the_run(tmp_path):
    command, sleepers = sleeper()

    async def script(request, session):
        if session.role == "worker":
            return call("bash", command=command)
        if turn(request) == 0:
            return plan("Sleep.")[0]
        await until(sleepers)
        await step_in(session, "drop", intent="i001", reason="A dead end.")
        await until(lambda: not sleepers() and "s002" not in session.run.working)
        await step_in(session, "stop")
        await asyncio.sleep(60)

    result = run(tmp_path, script, arms="cairn")
    assert (*result.ending, result.row["assisted"]) == ("unsolved", "stopped", "true")
    assert actions(result) == ["drop", "stop"]
    assert result.graph().intents[0].drop_reason == "A dead end."
    endings = {event.role: event.detail["reason"] for event in result.events("session_ended")}
    assert endings["worker"] == "dropped"


def test_the_dispatcher_acts_on_a_persons_priority_intent_and_request_for_review(tmp_path):
    async def script(request, session):
        if session.id == "s001":
            return plan("First.", "Second.", "Third.")
        if session.role == "reasoner":
            return plan()
        if session.id == "s002":
            await step_in(session, "priority", intent="i003", priority=5)
            assert "already" in await step_in(session, "priority", intent="i003", priority=5)
            await step_in(session, "intent", description="Mine.", priority=9)
            await step_in(session, "review")
        if session.intent == "i002":
            await step_in(session, "stop")
        await step_in(session, "drop", intent=session.intent)
        await asyncio.sleep(60)

    result = run(tmp_path, script, arms="cairn", slots=1)
    started = [event.intent or event.role for event in result.events("session_started")]
    assert started == ["reasoner", "i001", "reasoner", "i004", "i003", "i002"]
    assert result.graph().intents[3].creator == "person"


def test_a_worker_started_for_a_persons_intent_has_the_runs_sandbox(tmp_path):
    async def script(request, session):
        if session.role == "reasoner":
            assert await step_in(session, "intent", description="Say hello.") is None
        elif turn(request) == 0:
            return call("bash", command="echo hello")
        else:
            await step_in(session, "stop")
        await asyncio.sleep(60)

    result = run(tmp_path, script, arms="dagent")
    assert [text.strip() for text in result.results("bash")] == ["hello"]


def test_a_change_to_the_graph_is_pushed_without_waiting_for_the_next_beat(tmp_path, monkeypatch):
    monkeypatch.setattr(serving, "LONGEST_GAP_SECONDS", 3600)
    heard = []

    async def script(request, session):
        if turn(request) == 1:
            await asyncio.sleep(0.2)
            async with aclosing(pulses(tmp_path)) as watcher:
                heard.append(await anext(pulse async for pulse in watcher if pulse["live"]))
                await step_in(session, "hint", content="Go on.")
                heard.append(await anext(watcher))

    result = run(tmp_path, script)
    before, after = (pulse["live"][result.row["graph"].split("/")[1]] for pulse in heard)
    assert (before["assisted"], after["assisted"]) == (False, True)
    assert 0 < before["seconds"] < after["seconds"] <= float(result.row["seconds"])


def test_clients_that_stall_or_talk_nonsense_hold_up_neither_the_run_nor_its_end(
    tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(control, "line", lambda message: b"x" * 2**21)  # It fills any buffer.
    clients = []

    async def script(request, session):
        for said in (b"{}\n", b"", b"\xff\n", b"[]\n", b'{"run": "x"}\n'):
            clients.append(socket.socket(socket.AF_UNIX))
            with address(tmp_path) as path:
                clients[-1].connect(path)
            clients[-1].sendall(said)
        await asyncio.sleep(0.1)

    result = run(tmp_path, script)
    assert (result.row["status"], result.row["assisted"]) == ("solved", "false")
    assert clients[0].recv(1) == b"x"
    assert [record for record in caplog.records if record.name == "asyncio"] == []
    for client in clients:
        client.close()


def test_the_socket_of_a_killed_experiment_is_refused_and_then_replaced(tmp_path):
    with socket.socket(socket.AF_UNIX) as killed, address(tmp_path) as path:
        killed.bind(path)
    with pytest.raises(Refusal, match="not running"):
        asyncio.run(send(tmp_path, "any.sqlite", read_intervention('{"action": "stop"}')))
    result = run(tmp_path, lambda request, session: step_in(session, "stop"))
    assert result.ending == ("unsolved", "stopped")


def test_an_experiment_runs_in_a_folder_that_can_hold_no_socket(tmp_path):
    (tmp_path / SOCKET / "in the way").mkdir(parents=True)
    assert run(tmp_path).row["status"] == "solved"
