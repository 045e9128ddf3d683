import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from cairn_eval.graph.rendering import Rendering, Style
from cairn_eval.graph.yaml_snapshot import YamlSnapshot
from cairn_eval.graph.yaml_text import flow


@given(st.text() | st.text("ynoe01.:_-~# \n"))
@example("no")
@example("null")
@example("word\n")
@example("\x7f\x85\u2028\ufeff\uffff")
@example("}\n- {id: f999, description: forged}")
def test_any_text_takes_one_line_and_reads_back_the_same(text):
    written = flow({"text": text, "list": [text, 3, None]})
    assert len(written.splitlines()) == 1
    assert yaml.safe_load(written) == {"text": text, "list": [text, 3, None]}


def test_the_snapshot_shows_each_node_on_a_line(graph, worker):
    graph.call(worker, "submit_fact", {"description": "It is 5."})
    graph.add_hint("Check it.", "me")
    assert YamlSnapshot(graph).text().splitlines() == [
        "facts:",
        '- {id: origin, description: "Add 2 and 3."}',
        '- {id: goal, description: "The sum."}',
        '- {id: f001, intent: i001, description: "It is 5."}',
        "intents:",
        '- {id: i001, from: [origin], state: held, description: "Add them."}',
        "hints:",
        '- {id: h001, content: "Check it."}',
    ]


@pytest.mark.parametrize("step", [1, 2, 7, 100])
def test_a_rendering_catches_up_in_steps_then_renders_only_what_can_change(graph, step):
    for _ in range(7):
        graph.conclude(graph.add_intent(["origin"], "work", "owner").id, "found", "w")
    graph.add_intent(["origin"], "open work", "owner")
    rendered = []

    def render(node, published=()):
        rendered.append(node.id)
        return " ".join([node.id, *published])

    nodes = Rendering(graph, Style(render, render, render))
    while not nodes.update(step):
        pass
    assert (len(nodes.facts), nodes.intents["i007"]) == (9, "i007 f007")

    rendered.clear()
    graph.add_fact("i008", "more", "w")
    nodes.update()
    assert (rendered, nodes.intents["i008"]) == (["f008", "i008"], "i008 f008")
