"""The scripted model knows only the request, and has one skill in every arm."""

import pytest
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
)
from inspect_ai.tool import ToolCall, ToolCallError, ToolInfo

from cairn_eval.simulation.provider import reply_to
from cairn_eval.simulation.request import Request
from cairn_eval.tasks.smoke.families import generate
from tests.runs import run

TOOLS = [ToolInfo(name=name, description="") for name in ("bash", "submit_answer")]


def request(task, *more, tools=()):
    messages = [ChatMessageSystem(content=""), ChatMessageUser(content=task), *more]
    return Request(messages, [*TOOLS, *(ToolInfo(name=name, description="") for name in tools)])


def functions(request):
    return [made.function for made in reply_to(request).tool_calls or ()]


@pytest.mark.parametrize(
    ("tool", "marker"),
    [
        (None, ""),
        ("finish_intent", "Your intent"),
        *((tool, "Your part:") for tool in ("report", "hand_in", "send", "block")),
    ],
)
def test_every_role_runs_a_command_for_each_of_its_parts_in_one_reply(tool, marker):
    brief = ChatMessageUser(content=f"Your part: {marker} result of part_1, result of part_2")

    asked = request(generate("branches-2x3").statement, brief, tools=[tool] if tool else [])

    assert functions(asked) == ["bash", "bash"]


@pytest.mark.parametrize("tool", [None, "split", "finish_reason", "finish_intent", "report"])
def test_whoever_sees_every_result_submits_the_sum(tool):
    told = ChatMessageUser(content="Part_1=1. Part_2=2.")

    asked = request(generate("branches-2x3").statement, told, tools=[tool] if tool else [])

    assert functions(asked)[-1] == "submit_answer"


@pytest.mark.parametrize(
    "last",
    [
        ChatMessageUser(content="Investigate no further."),
        ChatMessageTool(content="", function="bash", error=ToolCallError("unknown", "Any words.")),
    ],
)
def test_a_worker_reports_when_told_to_conclude_though_bash_is_still_offered(last):
    brief = ChatMessageUser(content="Your part: Find the result of part_1.")
    tried = ChatMessageAssistant(content="", tool_calls=[ToolCall("1", "bash", {"command": "ls"})])

    asked = request(generate("branches-2x3").statement, brief, tried, last, tools=["report"])

    assert functions(asked) == ["report"]


def test_its_notes_carry_it_through_a_context_that_fills(tmp_path):
    result = run(tmp_path, tasks="branches-2x15", context_tokens=30_000)

    assert result.row["status"] == "solved"
    calls = [event.detail for event in result.events("model_call")]
    assert max(call["input"] + call["cached"] for call in calls) < 30_000
    assert len(result.results("bash")) == 30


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


@pytest.mark.parametrize("arm", ["cairn", "adaptive", "dagent", "agao"])
def test_every_planner_passes_on_how_far_a_stopped_worker_had_got(tmp_path, arm):
    settings = {"start_direct": False} if arm == "adaptive" else {}
    arms = [{"name": arm, "worker_budget": 0.0001, **settings}]

    result = run(tmp_path, arms=arms, tasks="branches-1x3")

    assert any("no further" in event.detail["text"] for event in result.events("message"))
    assert (result.row.status, len(result.results("bash"))) == ("solved", 3)
