import pytest

from cairn_eval.graph.errors import Conflict, GraphError, Invalid, NotFound, WrongStatus
from cairn_eval.graph.records import Change, Fact
from cairn_eval.graph.store import Store


def test_a_new_project_has_origin_and_goal_and_is_due_a_review(graph):
    assert [fact.id for fact in graph.snapshot().facts] == ["origin", "goal"]
    assert (graph.id, graph.status, graph.counts().facts) == ("proj_001", "active", 2)
    assert graph.revision > graph.reviewed_revision


def test_a_fact_records_its_intent_its_session_and_its_time(graph, worker, clock):
    clock.now += 3
    graph.call(worker, "submit_fact", {"description": " It is 5. "})
    assert graph.facts_of("i001") == [Fact("f001", "It is 5.", "i001", "s002", clock.now)]


def test_unfinished_intents_come_by_priority_then_age(graph):
    for priority in (0, 5, 0, -1, 5, 9):
        graph.add_intent(["origin"], "work", "owner", priority)
    graph.set_priority("i003", 7)
    graph.drop_intent("i006", "not needed")
    graph.claim_intent("i002", "w")
    assert [each.id for each in graph.unfinished_intents()] == [
        "i003",
        "i002",
        "i005",
        "i001",
        "i004",
    ]


def test_ids_stay_in_order_past_three_digits(store, graph):
    with store.transaction():
        for _ in range(1001):
            graph.conclude(graph.add_intent(["origin"], "work", "owner").id, "found", "w")
    assert [fact.id for fact in graph.snapshot().facts[-3:]] == ["f999", "f1000", "f1001"]
    assert graph.intent("i1000").to == "f1000"


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ([], "1 to 1000"),
        ("origin", "a list"),
        (["goal"], "goal cannot be used"),
        (["origin", "origin"], "origin is cited more than once"),
        (["f1"], "Fact f1 not found. Facts to cite: origin"),
        (["f" + "9" * 30], "not found"),
    ],
)
def test_an_intent_cites_distinct_existing_facts_and_never_goal(graph, sources, message):
    with pytest.raises(GraphError, match=message):
        graph.add_intent(sources, "work", "owner")
    assert graph.snapshot().intents == ()


def test_an_intent_cannot_cite_another_projects_fact(store, graph):
    graph.conclude(graph.add_intent(["origin"], "work", "owner").id, "found", "w")
    other = store.create_project(title="t", origin="o", goal="g")
    with pytest.raises(NotFound):
        other.add_intent(["f001"], "work", "owner")


def test_dropping_keeps_edges_and_findings(graph, worker, clock):
    graph.call(worker, "submit_fact", {"description": "half way"})
    dropped = graph.drop_intent("i001", "a dead end")
    assert (dropped.state, dropped.sources, dropped.worker) == ("dropped", ("origin",), "s002")
    assert (dropped.drop_reason, dropped.dropped_at) == ("a dead end", clock.now)
    assert graph.add_intent(["f001"], "build on it", "owner").sources == ("f001",)


def test_reopening_keeps_the_wrong_completion_but_not_its_edge_to_goal(graph, clock):
    wrong = graph.complete(["origin"], "It is 6.", "r")
    with pytest.raises(WrongStatus, match="Project is completed"):
        graph.complete(["origin"], "It is 7.", "r")
    feedback = graph.reopen("6 is incorrect.", "checker")
    right = graph.complete([feedback.id], "It is 5.", "r")

    kept = graph.intent(wrong.id)
    assert (kept.description, kept.to, kept.reopened_at) == ("It is 6.", feedback.id, clock.now)
    assert [each for each in graph.snapshot().intents if each.to == "goal"] == [right]


def test_the_owner_concludes_with_a_new_fact_or_a_published_one(graph):
    graph.add_intent(["origin"], "work", "owner")
    first = graph.add_fact("i001", "one", "w")
    graph.add_fact("i001", "two", "w")
    with pytest.raises(Invalid, match="either"):
        graph.conclude("i001", "three", "w", fact_id=first.id)
    assert graph.conclude("i001", worker="w", fact_id=first.id).to == "f001"


def test_the_owners_key_returns_the_first_result_and_refuses_other_arguments(graph):
    first = graph.add_intent(["origin"], "work", "owner", key="k")
    graph.drop_intent(first.id, "no")
    assert graph.add_intent(["origin"], "work", "owner", key="k") == first
    with pytest.raises(Conflict, match="other arguments"):
        graph.add_intent(["origin"], "other work", "owner", key="k")
    graph.request_review(key="again")
    graph.request_review(key="again")
    assert (graph.counts().intents, graph.revision) == (1, 2)


def test_any_text_is_stored_and_blank_text_is_refused(graph):
    graph.add_hint("nul\0 '; DROP TABLE hints; \ud800 \U0001f9ed", "me")
    assert graph.hints()[0].content == "nul\0 '; DROP TABLE hints; \\ud800 \U0001f9ed"
    with pytest.raises(Invalid, match="content is blank"):
        graph.add_hint(" \n", "me")


def test_subscribers_hear_of_each_change_after_it_commits(store, graph):
    heard = []
    unsubscribe = graph.subscribe(lambda change: heard.append((change, graph.counts().facts)))
    with store.transaction():
        same = store.project(graph.id)
        same.conclude(same.add_intent(["origin"], "work", "owner").id, "found", "w")
        assert heard == []
    unsubscribe()
    graph.add_hint("unheard", "me")
    assert heard == [
        (Change("intent", "i001", 1), 3),
        (Change("fact", "f001", 2), 3),
        (Change("conclude", "i001", 2), 3),
    ]


def test_a_subscriber_may_write_and_its_failure_spoils_nothing(graph, caplog):
    graph.subscribe(lambda change: 1 / 0)
    graph.subscribe(lambda change: change.kind == "complete" and graph.reopen("no", "checker"))
    graph.complete(["origin"], "done", "r")
    assert graph.status == "active"
    assert "ZeroDivisionError" in caplog.text


def test_the_stores_owner_hears_what_a_subscriber_raised(tmp_path):
    errors = []
    with Store(tmp_path / "owned.db", on_subscriber_error=errors.append) as store:
        graph = store.create_project(title="t", origin="o", goal="g")
        graph.subscribe(lambda change: 1 / 0)
        graph.add_hint("kept", "me")
        assert len(graph.hints()) == 1
    assert [type(error) for error in errors] == [ZeroDivisionError]


def test_a_failed_part_of_a_transaction_leaves_no_trace(store, graph):
    heard = []
    graph.subscribe(heard.append)
    with store.transaction():
        with pytest.raises(Invalid), store.transaction():
            graph.add_hint("undone", "me")
            graph.add_hint("", "me")
        graph.add_hint("kept", "me")
    assert [hint.content for hint in graph.hints()] == ["kept"]
    assert heard == [Change("hint", "h001", 2)]
