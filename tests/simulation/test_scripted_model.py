"""The scripted model knows only the request, and has one skill in every arm."""

from collections import Counter

import pytest
from inspect_ai.model import ChatMessageSystem, ChatMessageTool, ChatMessageUser
from inspect_ai.tool import ToolInfo

from cairn_eval.simulation.provider import reply_to
from cairn_eval.simulation.request import Request
from cairn_eval.tasks.smoke.families import generate
from tests.runs import run

TOOLS = [ToolInfo(name=name, description="") for name in ("bash", "submit_answer")]


def request(task, *more):
    return Request([ChatMessageSystem(content=""), ChatMessageUser(content=task), *more], TOOLS)


@pytest.mark.parametrize(
    "arm", ["direct", "cairn", "adaptive", "gad", "dagent", "reactnet", "agao"]
)
def test_every_arm_reads_every_note_with_one_command_a_reply(tmp_path, arm):
    result = run(tmp_path, arms=arm, tasks="branches-3x3")

    replies = [event.detail.get("tool_calls", ()) for event in result.events("message")]
    commands = [[c["arguments"]["command"] for c in r if c["function"] == "bash"] for r in replies]
    assert max(map(len, commands)) == 1
    read = Counter(command for reply in commands for command in reply)
    assert len(read) == 9 and all(command.startswith("cat notes/") for command in read)
    assert result.row["status"] == "solved"


def test_it_solves_the_easy_tasks(tmp_path):
    result = run(tmp_path, tasks="count-lines,find-code,power")

    assert [row["status"] for row in result.rows] == ["solved"] * 3


def test_it_believes_what_it_is_told_since_it_cannot_know_the_answer():
    told = ChatMessageUser(content="Part_1=1. Part_2=2.")

    (made,) = reply_to(request(generate("branches-2x2").statement, told)).tool_calls

    assert (made.function, made.arguments) == ("submit_answer", {"answer": "3"})


def test_it_says_so_when_a_task_is_not_a_smoke_task():
    reply = reply_to(request("Prove the Riemann hypothesis."))

    assert not reply.tool_calls and "only play the smoke tasks" in reply.text


def test_a_requests_size_counts_its_messages_and_its_tools():
    bare = request("Task.")
    longer = request("Task.", ChatMessageTool(content="x" * 100, function="bash"))

    assert longer.characters == bare.characters + len("tool") + 100
    assert Request(bare.messages, []).characters < bare.characters
