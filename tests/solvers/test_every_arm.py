"""What every arm owes: it solves within its slots, survives failures and people, and ends."""

import re
from pathlib import Path

import pytest

from cairn_eval.graph.records import GOAL
from cairn_eval.simulation.request import call
from tests.runs import FAIL, run, turn, until

EAGER_ADAPTIVE = {"name": "adaptive", "split_steps": 1}
PLANNING = [
    pytest.param([EAGER_ADAPTIVE], id="adaptive"),
    "gad",
    "dagent",
    "reactnet",
    "agao",
    "subagents",
]
ARMS = ["race", *PLANNING]
SOLVED = ("solved", "accepted")


def ancestry(graph):
    """The descriptions of the facts that `goal` stands on."""
    sources = {intent.id: intent.sources for intent in graph.intents}
    facts = {fact.id: fact for fact in graph.facts}
    todo, found = [s for i in graph.intents if i.to == GOAL for s in i.sources], []
    while todo:
        found.append(fact := facts[todo.pop()])
        todo += sources.get(fact.intent, ())
    return " ".join(fact.description for fact in found)


@pytest.mark.parametrize("slots", [1, 3])
@pytest.mark.parametrize("arm", ARMS)
def test_it_solves_a_branching_task_within_its_slots(tmp_path, arm, slots):
    result = run(tmp_path, arms=arm, tasks="branches-4x3", slots=slots)

    assert result.ending == SOLVED
    assert int(result.row["peak_workers"]) == slots
    calls = sum(not event.detail["cancelled"] for event in result.events("model_call"))
    assert 0 < result.row.critical_calls <= calls
    assert (result.row.critical_calls == calls) == (slots == 1)
    if arm not in ("race", [EAGER_ADAPTIVE]):  # Their first session may do parts itself.
        assert set(re.findall(r"Part_(\d)=", ancestry(result.graph()))) == set("1234")


@pytest.mark.parametrize("arm", ARMS)
def test_a_session_that_fails_midway_is_made_up_for(tmp_path, arm):
    failed = {}

    def script(request, session):
        # The first worker fails after a command. The first planner fails at once.
        if session.role == "reasoner" or (turn(request) == 1 and (session.intent or arm == "race")):
            return FAIL if failed.setdefault(session.role, session.id) == session.id else None

    result = run(tmp_path, script, arms=arm, tasks="branches-2x3", slots=3)

    assert result.ending == SOLVED
    ended = {event.session: event.detail["reason"] for event in result.events("session_ended")}
    assert {ended[session] for session in failed.values()} == {"failed"}


@pytest.mark.parametrize("arm", PLANNING)
def test_a_person_can_hint_add_an_intent_and_drop_one(tmp_path, arm):
    asked, dropped, heard = [], [], set()

    async def script(request, session):
        graph = session.run.graph
        assert {"hint", "intent", "drop"} <= session.run.heeds
        if "Mind the gap." in request.text:
            heard.add(session.id)
        if "Your part: Say hello." in request.text:
            return call("report", result="Hello.")
        if "part_2" in request.after("Your part:") and not asked:
            graph.add_hint("Mind the gap.", "ada")
            asked.append(graph.add_intent(["origin"], "Say hello.", "ada"))
            await until(lambda: graph.intent(asked[0].id).to)
            dropped.append(session.id)
            graph.drop_intent(session.intent, "Not this way.")
            await until(lambda: False)

    result = run(tmp_path, script, arms=arm, tasks="branches-3x2")

    assert result.ending == SOLVED
    ended = {event.session: event.detail["reason"] for event in result.events("session_ended")}
    assert ended[dropped[0]] == "dropped"
    assert max(event.session for event in result.events("model_call")) in heard
    told = [e.detail["text"] for e in result.events("message") if e.detail["role"] == "user"]
    assert any("Hello." in text for text in told)


@pytest.mark.parametrize("arm", ["gad", "dagent"])
def test_an_intent_dropped_while_it_waits_for_a_slot_is_not_worked_on(tmp_path, arm):
    dropped = []

    def script(request, session):
        graph = session.run.graph
        waiting = [intent for intent in graph.unfinished_intents() if intent.state == "open"]
        if waiting and session.intent and not dropped:
            dropped.append(graph.drop_intent(waiting[0].id, "Not now.").id)

    result = run(tmp_path, script, arms=arm, tasks="branches-2x2", slots=1)

    assert result.ending == SOLVED
    assert dropped[0] not in {event.intent for event in result.events("model_call")}


def test_an_arm_can_appear_several_times_with_its_own_settings(tmp_path):
    arms = [
        EAGER_ADAPTIVE | {"label": "three", "slots": 3},
        EAGER_ADAPTIVE | {"label": "alone", "split_on_request": "false"},
        {"name": "direct"},
        {"name": "direct", "label": "direct-again"},
    ]

    result = run(tmp_path, arms=arms, tasks="branches-4x3")

    peaks = {row["arm"]: row["peak_workers"] for row in result.rows}
    assert peaks == {"three": "3", "alone": "1", "direct": "1", "direct-again": "1"}


def test_the_new_arm_in_the_docs_is_short_and_works(tmp_path):
    page = (Path(__file__).parents[2] / "docs/own-arm.md").read_text()
    (code,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    (file := tmp_path / "relay.py").write_text(code)

    def script(request, session):
        if request.messages[-1].text == "Your turn is over. Call hand_over.":
            return call("hand_over", notes="\n".join([*request.briefs, *request.results("bash")]))

    arms = ["direct", {"name": f"{file}@relay", "leg_tokens": "1.5k"}]
    result = run(tmp_path / "out", script, arms=arms, tasks="branches-2x3")

    assert len(code.splitlines()) < 40
    relay = next(row for row in result.rows if row["arm"] == "relay")
    assert relay["status"] == "solved"
    assert int(relay["sessions"]) > 1
