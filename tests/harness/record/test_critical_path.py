"""Each arm's shape, with its path worked out by hand. A model call takes a second."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cairn_eval.graph.records import Fact, Intent, Snapshot
from cairn_eval.harness.record.critical_path import critical_path
from cairn_eval.harness.record.events import (
    AnswerChecked,
    ModelCalled,
    RunEnded,
    SessionEnded,
    SessionStarted,
)


class Sketch:
    """A session on an intent has that intent's name, and publishes a fact of that name."""

    def __init__(self):
        self.events, self.intents = [], []
        self.facts = [Fact("origin", "", None, None, 0)]

    def session(self, name, start, calls, *, end=None, role="direct", slot=0, **who):
        end, parent = start + calls if end is None else end, who.pop("parent", None)
        who |= {"session": name, "role": role, "slot": slot}
        self.events += [
            SessionStarted(at=start, parent=parent, **who),
            *(ModelCalled(at=start + n + 1, seconds=1, **who) for n in range(calls)),
            SessionEnded(at=end, reason="finished", **who),
        ]
        return end

    def planner(self, name, start, calls, **more):
        self.session(name, start, calls, role="reasoner", **more)

    def worker(self, name, start, calls, *, cites=("origin",), by="controller", made=None, **more):
        end = self.session(name, start, calls, role="worker", intent=name, **more)
        made = start if made is None else made
        self.intents.append(Intent(name, cites, "", 0, by, name, "concluded", name, made))
        self.facts.append(Fact(name, "", name, name, end))

    def path(self, winner=None, at=None, *, accepted=True):
        events = [*self.events, AnswerChecked(at=at, session=winner, answer="", accepted=accepted)]
        if not accepted:
            events.append(RunEnded(at=at, status="unsolved", end_reason="answered", seconds=at))
        order = [ModelCalled, AnswerChecked, SessionEnded, SessionStarted, RunEnded]
        events = sorted(
            events[: None if winner else -1], key=lambda e: (e.at, order.index(type(e)))
        )
        return critical_path(events, Snapshot(None, tuple(self.facts), tuple(self.intents), ()))


@pytest.fixture
def run():
    return Sketch()


def names(path):
    return [stretch.session for stretch in path.stretches]


def test_direct_has_every_call_of_every_life_and_none_that_was_cancelled(run):
    run.session("first", 0, 3)
    run.session("second", 3, 2)
    run.events.append(ModelCalled(at=4.5, session="second", cancelled=True))
    path = run.path("second", 5)
    assert (path.calls, names(path), path.contributors) == (5, ["first", "second"], {"second"})


def test_a_race_has_the_winners_lives_alone(run):
    run.session("busy", 0, 5, slot=0)
    run.session("slow", 0, 1, end=6, slot=1)
    run.session("winner", 6, 2, slot=1)
    path = run.path("winner", 8)
    assert (path.calls, names(path)) == (3, ["slow", "winner"])


def test_cairn_leaves_a_review_at_the_call_that_made_the_intent(run):
    run.planner("review", 0, 3)
    run.worker("a", 1, 4, by="review", slot=1)
    run.worker("b", 2, 2, by="review", slot=2)
    run.worker("dead end", 2, 20, by="review", slot=3)
    run.planner("second review", 5, 1)
    run.worker("sum", 6, 2, cites=("a", "b"), by="second review")
    path = run.path("sum", 8)
    assert (path.calls, names(path)) == (1 + 4 + 1 + 2, ["review", "a", "second review", "sum"])
    assert path.stretches[0] == ("review", 0, 1)
    assert path.contributors == {"a", "b", "sum"}


def test_a_vote_waits_for_every_racer_that_finished(run):
    run.session("chosen", 0, 1, slot=0)
    run.session("most calls", 0, 4, slot=1)
    run.session("last", 0, 2, end=6, slot=2)
    path = run.path("chosen", 7)
    assert (path.calls, names(path)) == (4, ["last"])


@pytest.mark.parametrize("accepted", [True, False])
def test_a_review_that_answers_has_waited_for_the_facts_that_came_while_it_worked(run, accepted):
    run.planner("review", 0, 1)
    run.worker("quick", 1, 1, by="review", slot=1)
    run.worker("slow", 1, 3, by="review", slot=2)
    run.planner("last review", 2, 1, end=6)
    run.events.append(ModelCalled(at=6, seconds=1, session="last review"))
    path = run.path("last review", 6, accepted=accepted)
    assert (path.calls, names(path)) == (1 + 3 + 1, ["review", "slow", "last review"])


def test_with_one_slot_everything_is_in_a_row(run):
    run.planner("review", 0, 2)
    run.worker("a", 2, 3, by="review", made=1)
    run.worker("b", 5, 4, by="review", made=1)
    assert run.path("b", 9).calls == 9


def test_adaptive_counts_its_opening(run):
    run.session("opening", 0, 4)
    run.planner("review", 4, 1, slot=1)
    run.worker("kept", 4, 2)
    run.worker("given", 5, 3, by="review", slot=1)
    run.planner("last review", 8, 1)
    path = run.path("last review", 9)
    assert (path.calls, names(path)) == (9, ["opening", "review", "given", "last review"])


def test_gad_resumes_a_parent_after_its_deepest_child_and_that_childs_verifier(run):
    run.worker("root", 0, 2)
    run.worker("a", 2, 1, cites=("root",))
    run.worker("b", 2, 3, cites=("root",), slot=1)
    run.session("verifier", 5, 2, role="verifier", intent="b")
    run.facts[-1] = Fact("b", "", "b", "b", 7)
    run.worker("resumed", 7, 1, cites=("root", "a", "b"))
    path = run.path("resumed", 8)
    assert (path.calls, names(path)) == (2 + 3 + 2 + 1, ["root", "b", "verifier", "resumed"])
    assert "verifier" in path.contributors


def test_dagents_barrier_counts_the_most_calls_though_another_node_ends_last(run):
    run.planner("plan", 0, 1)
    run.worker("many calls", 1, 4)
    run.worker("slow tool", 1, 1, end=9, slot=1)
    run.planner("grade", 9, 1)
    run.worker("answer", 10, 1, cites=("slow tool",))
    path = run.path("answer", 11)
    assert (path.calls, names(path)) == (1 + 4 + 1 + 1, ["plan", "slow tool", "grade", "answer"])


def test_agao_follows_the_steps_that_are_needed_and_no_others(run):
    run.planner("plan", 0, 1)
    run.worker("aside", 1, 5)
    run.worker("needed", 1, 1, end=8, slot=1)
    run.worker("last", 8, 2, cites=("needed",))
    path = run.path("last", 10)
    assert (path.calls, names(path)) == (1 + 1 + 2, ["plan", "needed", "last"])


def test_reactnet_waits_out_each_stage(run):
    run.planner("compile", 0, 1)
    run.worker("a1", 1, 1)
    run.worker("b1", 1, 3, slot=1)
    run.worker("a2", 4, 2, cites=("a1",))
    run.worker("aggregate", 6, 1, cites=("a2", "b1"))
    path = run.path("aggregate", 7)
    assert (path.calls, names(path)) == (1 + 3 + 2 + 1, ["compile", "b1", "a2", "aggregate"])


def test_subagents_count_as_the_longest_of_those_that_ran_at_once(run):
    run.session("lead", 0, 1, end=7)
    run.session("short", 1, 2, parent="lead", slot=1)
    run.session("long", 1, 5, parent="lead", slot=2)
    run.events.append(ModelCalled(at=7, session="lead"))
    path = run.path("lead", 7)
    assert (path.calls, names(path)) == (1 + 5 + 1, ["lead", "long", "lead"])


def test_subagents_in_two_rounds_add_up_and_one_without_a_slot_waits_its_turn(run):
    run.session("lead", 0, 1, end=10)
    run.session("first", 1, 2, parent="lead")
    run.session("queued", 3, 3, parent="lead")
    run.session("again", 7, 2, parent="lead")
    run.events += [ModelCalled(at=at, seconds=1, session="lead") for at in (7, 10)]
    path = run.path("lead", 10)
    assert path.calls == 1 + 2 + 3 + 1 + 2 + 1
    assert names(path) == ["lead", "first", "queued", "lead", "again", "lead"]


def test_a_miss_has_the_path_to_where_it_got(run):
    assert run.path().calls == 0
    run.session("a", 0, 5)
    run.session("b", 0, 2, end=9, slot=1)
    assert (run.path().calls, names(run.path()), run.path().contributors) == (5, ["b"], set())


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 4), st.integers(0, 2)), min_size=1))
def test_a_path_runs_forwards_and_has_no_more_calls_than_the_clock_has_seconds(sessions):
    run = Sketch()
    for n, (start, calls, kind) in enumerate(sessions):
        [run.session, run.planner, run.worker][kind](str(n), start, calls, slot=n % 3)
    path = run.path()
    times = [at for stretch in path.stretches for at in stretch[1:]]
    assert times == sorted(times)
    assert max(calls for _, calls, _ in sessions) <= path.calls <= times[-1]
