import asyncio

import pytest

from cairn_eval.harness.session import NUDGES
from cairn_eval.simulation.request import call
from tests.runs import in_turn, run, turn


def test_both_arms_get_the_same_task_tools_system_prompt_task_and_limits(tmp_path):
    seen = {}

    def script(request, session):
        tools = {tool.name: tool for tool in request.tools}
        seen[session.role] = (
            [tools[name] for name in ("bash", "read", "write", "edit", "submit_answer")],
            request.messages[0].text.split("\n\n")[0],
            request.task,
            session.run.limits,
            session.run.model,
        )

    result = run(tmp_path, script, arms="direct,cairn", attempts=7, generate={"temperature": 0.3})

    assert [row["status"] for row in result.rows] == ["solved", "solved"]
    assert seen["direct"] == seen["reasoner"] == seen["worker"]
    assert seen["direct"][3].attempts == 7
    assert seen["direct"][4].config.temperature == 0.3


def test_replies_without_a_tool_call_are_nudged_a_bounded_number_of_times(tmp_path):
    result = run(tmp_path, lambda request, session: "Let me think.")

    assert result.ending == ("unsolved", "gave_up")
    assert len(result.events("model_call")) == NUDGES + 1


def test_a_tool_call_starts_the_count_of_nudges_afresh(tmp_path):
    idle = ["Hm."] * NUDGES
    result = run(tmp_path, in_turn(*idle, call("bash", command="true"), *idle))

    assert result.ending == ("solved", "accepted")


@pytest.mark.parametrize(
    ("malformed", "complaint"),
    [
        (call("bash"), "'command' is a required property"),
        (call("bash", command=["ls"]), "not of type 'string'"),
        (call("bash", command="true", timeout=0), "positive number"),
        (call("bash", command="echo \0"), "NUL"),
        (call("teleport", to="answer"), "Tool teleport not found"),
    ],
)
def test_a_malformed_call_goes_back_to_the_model_as_an_error(tmp_path, malformed, complaint):
    result = run(tmp_path, in_turn(malformed))

    assert complaint in result.results(malformed.function)[0]
    assert result.ending == ("solved", "accepted")


def test_a_conclusion_answers_the_interrupted_calls_and_offers_only_graph_tools(tmp_path):
    concluding = []

    def script(request, session):
        if session.role != "worker" or session.intent != "i001":
            return None
        if turn(request) == 0:
            return [call("bash", command="sleep 600"), call("bash", command="true")]
        concluding.append(request)
        return None

    arms = [{"name": "cairn", "worker_budget": "2s"}]
    result = run(tmp_path, script, arms=arms)

    request = concluding[0]
    assert [m.role for m in request.messages[3:]] == ["assistant", "tool", "tool", "user"]
    assert "Your time is up" in request.messages[-1].text
    assert {tool.name for tool in request.tools} == {
        *("submit_fact", "finish_intent", "read_graph", "get_receipt")
    }
    assert result.graph().intents[0].state == "concluded"


def test_a_call_that_is_cancelled_is_counted_and_estimated(tmp_path):
    async def script(request, session):
        if turn(request) == 0:
            return call("bash", command="true")
        await asyncio.sleep(600)

    result = run(tmp_path, script, cutoff=3)

    assert result.ending == ("timeout", "cutoff")
    assert (result.row["total_tokens"], result.row["cancelled_calls"]) == ("100", "1")
    assert int(result.row["cancelled_tokens_estimate"]) > 0
