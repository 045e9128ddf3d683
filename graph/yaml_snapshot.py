"""The graph as YAML for models to read: one line a node, so that `grep` finds whole nodes."""

from .graph import Graph
from .outline import outline_fact, outline_hint, outline_intent
from .rendering import Rendering, Style
from .yaml_text import flow

_LINES = Style(
    fact=lambda fact: f"- {flow(outline_fact(fact))}\n",
    intent=lambda intent, _: f"- {flow(outline_intent(intent))}\n",
    hint=lambda hint: f"- {flow(outline_hint(hint))}\n",
)


class YamlSnapshot:
    """Keep one for a run: each `text()` renders only the nodes that can have changed."""

    def __init__(self, graph: Graph) -> None:
        self._nodes = Rendering(graph, _LINES)

    def text(self) -> str:
        nodes = self._nodes
        nodes.update()
        lines = ["facts:\n", *nodes.facts]
        lines += ["intents:\n", *nodes.intents.values()] if nodes.intents else ["intents: []\n"]
        lines += ["hints:\n", *nodes.hints] if nodes.hints else []
        return "".join(lines)
