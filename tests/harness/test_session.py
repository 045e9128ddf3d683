import asyncio

import pytest

from cairn_eval.harness.loops.nudges import NUDGES
from cairn_eval.simulation.request import call
from cairn_eval.tasks.smoke.families import generate
from tests.runs import CUT, in_turn, run, turn

ECHO = call("bash", command="echo hello")
RIGHT = call("submit_answer", answer=generate("power").answer)
SINGLE = {"name": "direct", "single_session": True}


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
    result = run(tmp_path, lambda request, session: "Let me think.", arms=[SINGLE])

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


def test_a_conclusion_follows_a_long_command_and_declines_task_tools_but_an_answer(tmp_path):
    requests = []

    def script(request, session):
        if session.role == "worker":
            requests.append(request)
            return [call("bash", command="sleep 0.2; echo woke"), ECHO, RIGHT][turn(request)]

    result = run(tmp_path, script, arms=[{"name": "cairn", "worker_budget": 0.1}])

    woke, declined = result.results("bash")
    assert woke == "woke\n" and "Your time is up" in requests[1].messages[-1].text
    assert declined.startswith("bash can't be used now. You can use: submit_answer, submit_fact")
    assert requests[0].tools == requests[2].tools
    assert result.ending == ("solved", "accepted")


def test_a_call_that_is_cancelled_is_counted_and_estimated(tmp_path):
    async def script(request, session):
        if turn(request) == 0:
            return call("bash", command="true")
        await asyncio.sleep(600)

    result = run(tmp_path, script, cutoff=2)

    assert result.ending == ("timeout", "cutoff")
    assert (result.row["total_tokens"], result.row["cancelled_calls"]) == ("100", "1")
    assert int(result.row["cancelled_tokens_estimate"]) > 0


def test_the_system_prompt_states_the_real_limits(tmp_path):
    result = run(tmp_path, in_turn(), cutoff="90m", attempts=3, cpus=1, memory="512MB")

    system = result.events("message")[0].detail["text"]
    assert "1 CPU, 512 MB of memory" in system and "1h30m and 3 attempts" in system


def test_replies_cut_by_their_length_are_not_giving_up(tmp_path):
    result = run(tmp_path, in_turn(*[CUT] * (2 * NUDGES)), arms=[SINGLE])

    assert result.ending == ("solved", "accepted")
