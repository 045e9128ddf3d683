"""The graph as YAML for models to read: one line a node, so that `grep` finds whole nodes."""

from typing import Any

from . import queries
from .graph import Graph
from .outline import outline_fact, outline_hint, outline_intent
from .records import GOAL, Intent
from .yaml_text import flow


class YamlSnapshot:
    """Keep one for a run: each `text()` renders only the nodes that can have changed."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._facts: list[str] = []
        self._intents: list[str] = []
        self._hints: list[str] = []
        self._unsettled: list[str] = []

    def text(self) -> str:
        _, end = queries.EVERY
        with self._graph.reading() as tx:
            facts = queries.facts(tx, (len(self._facts) - 1, end))
            hints = queries.hints(tx, (len(self._hints) + 1, end))
            new_intents = queries.intents(tx, (len(self._intents) + 1, end))
            old_intents = [queries.intent(tx, intent_id) for intent_id in self._unsettled]

        self._facts += [_line(outline_fact(fact)) for fact in facts]
        self._hints += [_line(outline_hint(hint)) for hint in hints]
        self._intents += [_line(outline_intent(intent)) for intent in new_intents]
        for intent in old_intents:
            self._intents[queries.number_of(intent.id) - 1] = _line(outline_intent(intent))
        self._unsettled = [each.id for each in old_intents + new_intents if _may_change(each)]

        lines = ["facts:\n", *self._facts]
        lines += ["intents:\n", *self._intents] if self._intents else ["intents: []\n"]
        lines += ["hints:\n", *self._hints] if self._hints else []
        return "".join(lines)


def _line(node: dict[str, Any]) -> str:
    return f"- {flow(node)}\n"


def _may_change(intent: Intent) -> bool:
    return intent.unfinished or intent.to == GOAL
