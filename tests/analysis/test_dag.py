from itertools import combinations
from xml.etree import ElementTree

import pytest

from cairn_eval.analysis.traces import dag
from cairn_eval.graph.store import Store

HOSTILE = '</svg><script>alert(1)</script> &amp; \\N "\x01'


@pytest.fixture
def graph(tmp_path):
    with Store(tmp_path / "graph.db") as store:
        graph = store.create_project(title="t", origin=HOSTILE, goal="g")
        for _ in range(2):
            graph.conclude(graph.add_intent(["origin"], HOSTILE, "r").id, HOSTILE, "w")
        graph.drop_intent(graph.add_intent(["f001", "f002"], "d", "r").id, "no")
        yield graph


def test_the_answer_path_is_the_ancestry_of_goal_until_it_is_reopened(graph):
    assert dag.answer_path(graph.snapshot()) == set()
    graph.complete(["f002"], "done", "w")
    assert dag.answer_path(graph.snapshot()) == {"origin", "i002", "f002", "i004", "goal"}
    graph.reopen("wrong", "checker")
    assert dag.answer_path(graph.snapshot()) == set()


def test_the_svg_has_stable_ids_and_classes_and_keeps_text_as_text(graph):
    graph.complete(["f002"], "done", "w")
    root = ElementTree.fromstring(dag.svg(graph.snapshot(), "g"))
    classes = {element.get("id"): element.get("class") for element in root.iter()}
    assert classes["g-f002"] == "node fact published on-path"
    assert classes["g-i003"] == "node intent dropped"
    assert (classes["g-origin-i001"], classes["g-origin-i002"]) == ("edge", "edge on-path")
    assert root.find(".//*[@id='g-f001']/{*}title").text.startswith(HOSTILE[:-1])


def test_graphviz_measures_no_text_and_so_prints_no_warning_about_fonts(graph, capfd):
    dag.svg(graph.snapshot())
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("intents", [0, 110])
@pytest.mark.parametrize(("direction", "axis"), [("LR", "x"), ("TB", "y")])
def test_every_edge_runs_forwards_and_no_boxes_overlap(graph, intents, direction, axis):
    last = "f001"
    for _ in range(intents):
        last = graph.conclude(graph.add_intent(["origin", last], "i", "r").id, "f", "w").to
    layout = dag.lay_out(graph.snapshot(), (30, 12), direction)
    position = {node.id: getattr(node, axis) for node in layout.nodes}
    assert len(layout.edges) == 6 + 3 * intents
    assert all(position[edge.source] < position[edge.target] for edge in layout.edges)
    assert all(
        abs(a.x - b.x) >= 30 or abs(a.y - b.y) >= 12 for a, b in combinations(layout.nodes, 2)
    )
