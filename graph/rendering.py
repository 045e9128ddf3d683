"""A project's nodes as text, kept up to date by rendering only what can have changed."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from . import queries
from .graph import Graph
from .records import GOAL, Fact, Hint, Intent, Project


@dataclass(frozen=True)
class Style:
    fact: Callable[[Fact], str]
    intent: Callable[[Intent, Sequence[str]], str]
    """Also given the ids of the facts published under the intent."""
    hint: Callable[[Hint], str]


class Rendering:
    """Facts and hints never change, nor does an intent that has ended, unless it led to `goal`."""

    def __init__(self, graph: Graph, style: Style) -> None:
        self.facts: list[str] = []
        self.hints: list[str] = []
        self.intents: dict[str, str] = {}
        self.dropped: set[str] = set()
        self._graph = graph
        self._style = style
        self._published: defaultdict[str | None, list[str]] = defaultdict(list)
        self._unsettled: list[str] = []

    def update(self, at_most: int = queries.EVERY[1]) -> Project | None:
        """Render `at_most` more nodes of a kind. Returns the project once all are as of now."""

        def following(last: int) -> tuple[int, int]:
            return last + 1, last + at_most

        with self._graph.reading() as tx:
            project = queries.project(tx)
            facts = queries.facts(tx, following(len(self.facts) - 2))
            self.facts += map(self._style.fact, facts)
            for fact in facts:
                self._published[fact.intent].append(fact.id)
            hints = queries.hints(tx, following(len(self.hints)))
            self.hints += map(self._style.hint, hints)
            if at_most in (len(facts), len(hints)):
                return None

            intents = queries.intents(tx, following(len(self.intents)))
            if len(intents) == at_most:
                self._render(intents)
                return None
            intents += queries.intents_among(tx, self._unsettled)
        self._unsettled = []
        self._render(intents)
        return project

    def _render(self, intents: list[Intent]) -> None:
        for intent in intents:
            self.intents[intent.id] = self._style.intent(intent, self._published.get(intent.id, ()))
            if intent.state == "dropped":
                self.dropped.add(intent.id)
            elif intent.unfinished or intent.to == GOAL:
                self._unsettled.append(intent.id)
