import pytest

from cairn_eval.graph.errors import GraphError
from cairn_eval.graph.tools import TOOLS, tools_of


def test_the_reasoner_has_nine_of_the_eleven_tools_and_the_worker_four():
    assert (len(TOOLS), len(tools_of("reasoner"))) == (11, 9)
    assert [tool.name for tool in tools_of("worker")] == [
        "submit_fact",
        "finish_intent",
        "read_graph",
        "get_receipt",
    ]


def test_every_tool_and_argument_is_described():
    for tool in TOOLS.values():
        assert tool.description
        for argument in tool.arguments.model_json_schema()["properties"].values():
            assert argument["description"] and argument["type"]


@pytest.mark.parametrize(
    ("role", "tool", "arguments", "advice"),
    [
        ("worker", "finish_intent", {"fact_id": "f001"}, "Call submit_fact first"),
        ("worker", "create_intent", {}, "Yours are: submit_fact, finish_intent"),
        ("worker", "submit_fact", {"text": "5"}, "Call submit_fact(description) again"),
        ("worker", "submit_fact", {"description": "x" * 20_001}, "at most 20000 characters"),
        ("worker", "submit_fact", {"description": "\ud800"}, "description: "),
        ("worker", "submit_fact", ["5"], "valid dictionary"),
        ("worker", "read_graph", {"page": 10**30}, "The last page is 1"),
        ("worker", "get_receipt", {"key": "k"}, "Send it again"),
        ("reasoner", "create_intent", {"sources": ["f9"], "description": "x"}, "cite: origin."),
        ("reasoner", "create_intent", {"sources": ["goal"], "description": "x"}, "Cite origin"),
        ("reasoner", "complete_project", {"sources": ["f9"], "description": "x"}, "cite: origin."),
        ("reasoner", "drop_intent", {"intent_id": "1", "reason": "x"}, "Unfinished intents: i001"),
        ("reasoner", "set_intent_priority", {"intent_id": "i001", "priority": 2**64}, "1000000"),
        ("reasoner", "finish_reason", {"description": "x", "outcome": "ok"}, "'planned' or"),
    ],
)
def test_a_mistake_changes_nothing_and_is_told_how_to_correct_itself(
    graph, worker, reasoner, role, tool, arguments, advice
):
    before = graph.snapshot()
    with pytest.raises(GraphError) as refusal:
        graph.call(worker if role == "worker" else reasoner, tool, arguments)
    assert advice in str(refusal.value)
    assert graph.snapshot() == before


def test_a_worker_finishes_only_with_a_fact_of_its_own(graph, worker):
    graph.call(worker, "submit_fact", {"description": "from the first attempt"})
    graph.release(worker)
    second = graph.claim_intent("i001", "s003")
    graph.call(second, "submit_fact", {"description": "from the second"})
    with pytest.raises(GraphError, match=r"Use one of: f002\."):
        graph.call(second, "finish_intent", {"fact_id": "f001"})
    assert graph.call(second, "finish_intent", {"fact_id": "f002"})["state"] == "concluded"


def test_pages_cover_the_graph_once_and_errors_stay_short(store, graph, worker, reasoner):
    with store.transaction():
        for number in range(60):
            graph.call(worker, "submit_fact", {"description": f"finding {number}"})
    pages = [graph.call(worker, "read_graph", {"page": page}) for page in (1, 2, 3)]
    assert [fact["id"] for page in pages for fact in page["facts"]] == [
        fact.id for fact in graph.snapshot().facts
    ]
    assert pages[0]["pages"] == 3
    assert len(graph.call(worker, "get_receipt", {"page": 3})["receipts"]) == 10
    with pytest.raises(GraphError, match=r"cite: origin, f001, \.\.\., f043, .*f060\.$"):
        graph.call(reasoner, "create_intent", {"sources": ["f099"], "description": "x"})


def test_the_reasoner_sees_open_work_and_a_workers_progress(store, graph, worker, reasoner):
    [listed] = graph.call(reasoner, "list_intents", {})["intents"]
    assert (listed["id"], listed["state"]) == ("i001", "held")

    bash = {"function": "bash", "arguments": {"command": "expr 2 + 3"}}
    for detail in (
        {"role": "system", "text": "the prompt"},
        {"role": "assistant", "text": "", "tool_calls": [bash]},
        {"role": "tool", "text": "5"},
    ):
        store.events.append("message", intent="i001", detail=detail)
    asked = (reasoner, "read_progress", {"intent_id": "i001"})
    assert graph.call(*asked)["activity"] == 'assistant: bash({"command": "expr 2 + 3"})\ntool: 5'
    assert graph.call(*asked, progress=str.upper)["activity"] == "I001"
