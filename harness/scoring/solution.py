"""Joins a run's answer to the graph, so that the path to it is the ancestry of `goal`."""

from ...graph.checks import MAX_SOURCES
from ...graph.graph import Graph
from .answers import Submitter


def record_solution(graph: Graph, answer: str, session: Submitter, is_final: bool) -> None:
    """Complete the project from the intent that submitted, or else from the newest evidence."""
    if graph.status != "active":
        return
    description = f"{'Final' if is_final else 'Accepted'} answer: {answer[:2000]}"
    intent = graph.intent(session.intent) if session.intent else None
    if intent and intent.unfinished:
        intent = graph.conclude(intent.id, description, intent.worker or session.id)
    if intent and intent.to:
        sources = list(dict.fromkeys([*session.facts_heard, intent.to]))
    else:
        snapshot = graph.snapshot()
        built_on = {fact for each in snapshot.intents if each.to for fact in each.sources}
        sources = [fact.id for fact in snapshot.facts if fact.intent and fact.id not in built_on]
    graph.complete(sources[-MAX_SOURCES:] or ["origin"], description, session.id)
