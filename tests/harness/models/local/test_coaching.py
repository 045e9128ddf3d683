"""The coaching is keyed on the arms' real requests, so these come from real runs."""

import pytest

from cairn_eval.harness.models.local import coaching
from cairn_eval.harness.models.local.coaching import coached, in_turn
from cairn_eval.harness.models.local.dialect import plain_turns
from tests.runs import run


def requests_of(folder, arm, **settings):
    requests = []

    def script(request, session):
        requests.append((list(request.messages), request.tools))

    row = run(folder, script, arms=[arm], tasks="branches-2x2", **settings).row
    assert row["status"] == "solved"
    return requests


@pytest.mark.parametrize("arm", ["direct", "cairn", "race"])
def test_every_arm_gets_the_same_method_and_a_prompt_that_only_grows(tmp_path, arm):
    for messages, tools in requests_of(tmp_path, arm):
        turns = plain_turns(coached(messages, tools), tools)
        assert coaching.METHOD in turns[0]["content"] and "conjectures" not in turns[0]["content"]
        replies = [n for n, message in enumerate(messages) if message.role == "assistant"]
        if replies:
            before = plain_turns(coached(messages[: replies[-1]], tools), tools)
            assert turns[: len(before)] == before


@pytest.mark.parametrize("arm", ["direct", "cairn"])
def test_with_one_answer_every_arm_is_told_when_to_give_it(tmp_path, arm):
    for messages, tools in requests_of(tmp_path, arm, scoring="final"):
        system = coached(messages, tools)[0].text
        assert f"one answer. {coaching.METHOD} {coaching.WHEN_TO_ANSWER}" in system


def test_a_reasoner_is_cued_to_delegate_at_first_and_later_to_submit(tmp_path):
    requests = requests_of(tmp_path, "cairn")
    ends = [coached(messages, tools)[-1].text for messages, tools in requests]
    assert (ends[0], ends.count(coaching.FIRST_REVIEW)) == (coaching.FIRST_REVIEW, 1)
    assert coaching.LATER_REVIEW in ends
    assert "bash" not in {tool.name for tool in in_turn(*requests[0])}
    assert any(end.endswith(coaching.NEXT_STEPS["submit_fact"]) for end in ends)


def test_a_conclusion_withholds_the_tools_that_would_be_declined(tmp_path):
    requests = requests_of(tmp_path, {"name": "cairn", "worker_budget": 0.001})
    offered = [
        ("time is up" in str(messages), {tool.name for tool in in_turn(messages, tools)})
        for messages, tools in requests
        if all(tool.name != "finish_reason" for tool in tools)
    ]
    assert {(concluding, "bash" in names) for concluding, names in offered} == {
        (False, True),
        (True, False),
    }
    assert all("submit_answer" in names for _, names in offered)
