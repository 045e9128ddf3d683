"""An intent planned before its inputs exist, so that no review is spent on ordering it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...graph.checks import MAX_SOURCES
from ...graph.graph import Graph
from ...graph.records import GOAL, ORIGIN, Change


@dataclass(frozen=True)
class Draft:
    sources: Sequence[str]
    description: str
    creator: str


class LastIntent:
    """Keeps one intent out of the graph, where it can cite only facts, until its inputs exist."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.draft: Draft | None = None
        self._awaited: Sequence[str] | None = None
        graph.subscribe(self._on_change)

    def start_after(self, intents: Sequence[str]) -> None:
        """Add the draft, citing the results of `intents` too, if they all conclude."""
        self._awaited = intents
        self._start_if_ready()

    def withdraw(self) -> Draft | None:
        draft, self.draft, self._awaited = self.draft, None, None
        return draft

    def _on_change(self, change: Change) -> None:
        if change.kind == "conclude":
            self._start_if_ready()

    def _start_if_ready(self) -> None:
        if not (draft := self.draft) or self._awaited is None:
            return
        results = [fact for id in self._awaited if (fact := self._graph.intent(id).to)]
        if len(results) == len(self._awaited):
            self.withdraw()
            facts = sorted({*draft.sources, *results} - {ORIGIN, GOAL})[:MAX_SOURCES]
            self._graph.add_intent(facts or [ORIGIN], draft.description, draft.creator)
