from cairn_eval.simulation.request import call
from tests.runs import run

AGENTS = [
    call("add_agent", name=name, role=f"Find the result of part_{part}.")
    for part, name in enumerate("abc", 1)
]


def edge(stage, source, target):
    return call("add_edge", stage=stage, source=source, target=target, instruction="Your value.")


def compiled(*calls, agent=lambda request: None):
    def script(request, session):
        return [*calls, call("run_workflow")] if session.role == "reasoner" else agent(request)

    return script


def test_messages_follow_each_stages_edges_and_the_aggregator_reads_the_last_states(tmp_path):
    script = compiled(*AGENTS, edge(1, "a", "b"), edge(2, "b", "c"))

    result = run(tmp_path, script, arms="reactnet", tasks="branches-3x2")

    graph = result.graph()
    texts = {fact.id: fact.description.partition("=")[0] for fact in graph.facts}
    read = {i.description.partition(":")[0]: [texts[s] for s in i.sources] for i in graph.intents}
    assert list(read)[3:5] == ["b, stage 2", "c, stage 3"]
    assert read["b, stage 2"] == ["Part_2", "From a to b: Part_1"]
    assert read["c, stage 3"] == ["Part_3", "From b to c: Part_2"]
    assert graph.intents[5].sources == tuple(graph.intents[n].to for n in (0, 3, 4))
    # An agent keeps its conversation, so nothing is read twice.
    assert len(result.results("bash")) == 6
    assert [(e.role, e.detail["accepted"]) for e in result.events("answer")] == [
        ("aggregator", True)
    ]


def test_an_agent_writes_only_along_its_edges_and_its_state_stands_in_for_silence(tmp_path):
    def agent(request):
        if "Your part: a, stage 1" in request.text:
            return [call("send", target="c", message="Psst."), call("report", result="My state.")]

    script = compiled(*AGENTS, edge(1, "a", "b"), agent=agent)
    result = run(tmp_path, script, arms="reactnet", tasks="branches-3x1", slots=1, lives=2)

    assert result.results("send")[0] == "In this stage you write to: b."
    a, _, _, b_again, *_ = result.graph().intents
    assert a.to in b_again.sources


def test_a_workflow_past_its_limits_is_refused_piece_by_piece(tmp_path):
    edges = [edge(1, "a", "a"), edge(1, "a", "c"), edge(2, "a", "b"), *[edge(1, "a", "b")] * 2]
    arms = [{"name": "reactnet", "max_agents": 2, "max_stages": 2}]

    result = run(tmp_path, compiled(*AGENTS, *edges), arms=arms, tasks="branches-2x1")

    assert "more than 2" in result.results("add_agent")[2]
    loop, unknown, late, added, repeated = result.results("add_edge")
    assert loop == unknown == "Name two of the agents: a, b."
    assert "last stage is 2" in late and added == "Added." and "already" in repeated
    assert result.row["status"] == "solved"
