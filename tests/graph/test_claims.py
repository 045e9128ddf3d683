from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import pytest

from cairn_eval.graph.errors import ClaimEnded, Conflict, Invalid
from cairn_eval.graph.records import Timeouts
from cairn_eval.graph.store import Store

FACT = {"description": "It is 5."}
PLANNED = {"description": "Enough is open.", "outcome": "planned"}


def test_one_worker_an_intent_and_one_reasoner_a_project(graph, worker, reasoner):
    with pytest.raises(Conflict, match="claimed by s002"):
        graph.claim_intent("i001", "s002")
    with pytest.raises(Conflict, match="claimed by s001"):
        graph.claim_review("s003")


def test_a_race_between_connections_has_one_winner(store, graph, clock):
    intents = [graph.add_intent(["origin"], "work", "owner").id for _ in range(20)]

    def claim_all(name):
        won = []
        with Store(store.path, clock=clock) as own:
            for intent in intents:
                with suppress(Conflict):
                    won.append(own.project().claim_intent(intent, name).intent)
        return won

    with ThreadPoolExecutor() as pool:
        winnings = pool.map(claim_all, "abcd")
    assert sorted(intent for won in winnings for intent in won) == intents


def test_heartbeats_keep_a_claim_and_silence_frees_the_intent(graph, worker, clock):
    for _ in range(3):
        clock.now += 9
        graph.heartbeat(worker)
    assert graph.intent("i001").state == "held"
    clock.now += 11
    assert (graph.intent("i001").state, graph.intent("i001").worker) == ("open", None)


@pytest.mark.parametrize("ending", ["lapse", "drop", "stop", "release", "owner concludes"])
def test_an_ended_claim_can_neither_write_nor_replay_nor_read(graph, worker, clock, ending):
    graph.call(worker, "submit_fact", FACT, key="k")
    {
        "lapse": lambda: setattr(clock, "now", clock.now + 11),
        "drop": lambda: graph.drop_intent("i001", "no"),
        "stop": lambda: (graph.set_status("stopped"), graph.set_status("active")),
        "release": lambda: graph.release(worker),
        "owner concludes": lambda: graph.conclude("i001", "done", "s002"),
    }[ending]()
    before = graph.snapshot()
    for attempt in (
        lambda: graph.call(worker, "submit_fact", FACT, key="k"),
        lambda: graph.call(worker, "submit_fact", FACT, key="new"),
        lambda: graph.call(worker, "get_receipt", {"key": "k"}),
        lambda: graph.call(worker, "read_graph", {}),
        lambda: graph.heartbeat(worker),
    ):
        with pytest.raises(ClaimEnded, match="Your claim on intent i001"):
            attempt()
    graph.release(worker)
    assert graph.snapshot() == before


def test_a_lapsed_claim_cannot_disturb_its_successor_even_if_the_clock_goes_back(
    graph, worker, clock
):
    clock.now += 11
    graph.claim_intent("i001", "s002", lease=10)
    clock.now -= 11
    graph.release(worker)
    with pytest.raises(ClaimEnded, match="lapsed"):
        graph.call(worker, "submit_fact", FACT)
    assert graph.intent("i001").state == "held"


@pytest.mark.parametrize(
    ("role", "tool", "arguments"),
    [
        ("worker", "finish_intent", {"fact_id": "f001"}),
        ("reasoner", "finish_reason", PLANNED),
        ("reasoner", "complete_project", {"sources": ["f001"], "description": "It is 5."}),
    ],
)
def test_a_lost_last_reply_is_recovered_by_retrying(
    graph, worker, reasoner, clock, role, tool, arguments
):
    graph.call(worker, "submit_fact", FACT)
    claim = worker if role == "worker" else reasoner
    reply = graph.call(claim, tool, arguments, key="last")
    graph.release(claim)
    clock.now += 1000

    assert graph.call(claim, tool, arguments, key="last") == reply
    assert graph.call(claim, "get_receipt", {"key": "last"})["receipts"][0]["result"] == reply
    with pytest.raises(ClaimEnded, match="is finished"):
        graph.call(claim, tool, arguments, key="another")


def test_keys_belong_to_one_claim_and_survive_a_restart(store, graph, worker, clock):
    other = graph.claim_intent(graph.add_intent(["origin"], "work", "owner").id, "s003")
    assert graph.call(worker, "submit_fact", FACT, key="k") == {"fact_id": "f001"}
    assert graph.call(other, "submit_fact", FACT, key="k") == {"fact_id": "f002"}
    store.close()
    with Store(store.path, clock=clock) as again:
        assert again.project().call(worker, "submit_fact", FACT, key="k") == {"fact_id": "f001"}
    assert worker.credential.encode() not in store.path.read_bytes()


def test_evidence_that_arrives_during_a_review_leaves_another_due(graph, worker, reasoner):
    graph.call(worker, "submit_fact", FACT)
    graph.call(reasoner, "finish_reason", PLANNED)
    assert graph.revision > graph.reviewed_revision
    graph.call(graph.claim_review("s003"), "finish_reason", PLANNED)
    assert graph.revision == graph.reviewed_revision
    assert [(each.worker, each.revision) for each in graph.reviews()] == [("s001", 1), ("s003", 2)]


def test_only_the_credential_says_what_a_claim_may_do(store, graph, worker):
    with pytest.raises(Invalid, match="A worker has no graph tool"):
        graph.call(replace(worker, role="reasoner"), "finish_reason", PLANNED)
    other = store.create_project(title="t", origin="o", goal="g")
    with pytest.raises(ClaimEnded, match="No claim"):
        other.call(worker, "read_graph", {})


def test_new_timeouts_apply_to_live_holds_and_revive_none(store, graph, clock):
    for _ in range(2):
        graph.add_intent(["origin"], "work", "owner")
    graph.hold_intent("i001", "early")
    clock.now += 10
    graph.hold_intent("i002", "late")
    graph.hold_review("r", "initial")
    clock.now += 10
    store.set_timeouts(Timeouts(intent=100, review=5))
    clock.now += 50
    assert [each.state for each in graph.unfinished_intents()] == ["open", "held"]
    assert graph.project().reviewer is None


def test_holding_again_renews_an_intent_but_not_the_review(graph, clock):
    graph.add_intent(["origin"], "work", "owner")
    for _ in range(2):
        graph.hold_intent("i001", "w")
        graph.hold_review("r", "initial")
        clock.now += 10
    assert (graph.intent("i001").worker, graph.project().reviewer) == ("w", None)
