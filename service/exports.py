"""A whole project as JSON, as YAML or as a timeline, made without holding up writers."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from functools import lru_cache

from pydantic_core import to_json

from ..graph.records import GOAL, ORIGIN, Fact, Hint, Intent, Project, Snapshot
from ..graph.rendering import Rendering, Style
from ..graph.store import Store
from ..graph.yaml_text import flow, scalar
from . import protocol_wire as wire

_RENDERINGS_KEPT = 32
_NODES_A_TURN = 250


class Exports:
    """Clients poll, so each project's rendered nodes are kept from one request to the next."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._rendering = lru_cache(_RENDERINGS_KEPT)(
            lambda project_id, style: Rendering(store.project(project_id), style)
        )

    async def json(self, project_id: str) -> str:
        project, nodes = await self._current(project_id, _JSON)
        lists = {"facts": nodes.facts, "intents": _not_dropped(nodes), "hints": nodes.hints}
        if nodes.dropped:
            lists["dropped_intents"] = _dropped(nodes)
        parts = ['{"project":', _json(wire.meta(project))]
        for name, items in lists.items():
            parts += [f',"{name}":[', ",".join(items), "]"]
        return "".join([*parts, "}"])

    async def yaml(self, project_id: str) -> str:
        project, nodes = await self._current(project_id, _YAML)
        graph = self._store.project(project_id)
        parts = [
            f"project:\n  title: {scalar(project.title)}\n",
            *(f"  {end}: {scalar(graph.fact(end).description)}\n" for end in (ORIGIN, GOAL)),
        ]
        lists = {
            "hints": nodes.hints,
            "facts": nodes.facts,
            "intents": _not_dropped(nodes),
            "dropped_intents": _dropped(nodes),
        }
        for name, items in lists.items():
            parts += [f"{name}:\n", *items] if items else []
        return "".join(parts)

    async def timeline(self, project_id: str) -> str:
        graph = self._store.project(project_id)
        return await asyncio.to_thread(lambda: _timeline(graph.snapshot()))

    async def _current(self, project_id: str, style: Style) -> tuple[Project, Rendering]:
        nodes = self._rendering(project_id, style)
        while not (project := nodes.update(_NODES_A_TURN)):
            await asyncio.sleep(0)
        return project, nodes


def _not_dropped(nodes: Rendering) -> list[str]:
    """Without the dropped intents, which an old client would take for open ones."""
    return [text for intent, text in nodes.intents.items() if intent not in nodes.dropped]


def _dropped(nodes: Rendering) -> list[str]:
    return [text for intent, text in nodes.intents.items() if intent in nodes.dropped]


def _json(value: wire.Json) -> str:
    return to_json(value).decode()


_JSON = Style(
    fact=lambda fact: _json(wire.fact(fact)),
    intent=lambda intent, published: _json(wire.intent(intent, published)),
    hint=lambda hint: _json(wire.hint(hint)),
)


def _yaml_fact(fact: Fact) -> str:
    return f"- id: {fact.id}\n  description: {scalar(fact.description)}\n"


def _yaml_hint(hint: Hint) -> str:
    return (
        f"- content: {scalar(hint.content)}\n"
        f"  creator: {scalar(hint.creator)}\n"
        f"  created_at: '{_local(hint.created_at)}'\n"
    )


def _yaml_intent(intent: Intent, published: Sequence[str]) -> str:
    sources = "".join(f"  - {source}\n" for source in intent.sources)
    concluded = "null" if intent.concluded_at is None else f"'{_local(intent.concluded_at)}'"
    additions = wire.additions(intent, published)
    return (
        f"- from:\n{sources}"
        f"  to: {intent.to or 'null'}\n"
        f"  description: {scalar(intent.description)}\n"
        f"  creator: {scalar(intent.creator)}\n"
        f"  worker: {scalar(intent.worker)}\n"
        f"  created_at: '{_local(intent.created_at)}'\n"
        f"  concluded_at: {concluded}\n"
    ) + "".join(f"  {name}: {flow(value)}\n" for name, value in additions.items())


_YAML = Style(fact=_yaml_fact, intent=_yaml_intent, hint=_yaml_hint)

_Block = tuple[float, str, list[str]]


def _timeline(snapshot: Snapshot) -> str:
    # The sort is stable, so within a second blocks keep the order in which they are made.
    blocks = sorted(_blocks(snapshot), key=lambda block: int(block[0]))
    return "\n".join(
        f"[{_local(moment)}] {header}\n" + "".join(f"  {line}\n" for line in lines)
        for moment, header, lines in blocks
    )


def _blocks(snapshot: Snapshot) -> Iterator[_Block]:
    texts = {fact.id: fact.description for fact in snapshot.facts}
    published: dict[str | None, list[Fact]] = {}
    for fact in snapshot.facts:
        published.setdefault(fact.intent, []).append(fact)

    ends = [f"{end}: {texts[end]}" for end in (ORIGIN, GOAL)]
    yield snapshot.project.created_at, "PROJECT CREATED", ends
    for hint in snapshot.hints:
        yield hint.created_at, f"HINT by {hint.creator}", [hint.content]
    for intent in snapshot.intents:
        yield from _intent_blocks(intent, published.get(intent.id, []), texts)


def _intent_blocks(intent: Intent, facts: list[Fact], texts: dict[str, str]) -> Iterator[_Block]:
    sources = ", ".join(intent.sources)
    holder = [f"worker: {intent.worker} (in progress)"] if intent.state == "held" else []
    lines = [f"from: {sources}", *holder, intent.description]
    yield intent.created_at, f"INTENT DECLARED {intent.id} by {intent.creator}", lines

    for fact in facts:
        if fact.id != intent.to:
            lines = [f"intent: {intent.id}", fact.description]
            yield fact.created_at, f"FACT PUBLISHED {fact.id} by {fact.session}", lines
    if intent.dropped_at is not None:
        yield intent.dropped_at, f"INTENT DROPPED {intent.id}", [f"reason: {intent.drop_reason}"]
    if intent.concluded_at is None or intent.to is None:
        return
    if intent.to == GOAL or intent.reopened_at is not None:
        lines = [f"via: {intent.id} from {sources}"]
        yield intent.concluded_at, f"PROJECT COMPLETED by {intent.worker}", lines
    else:
        lines = [f"from: {sources}", f"produced: {intent.to}", texts[intent.to]]
        yield intent.concluded_at, f"INTENT CONCLUDED {intent.id} by {intent.worker}", lines
    if intent.reopened_at is not None:
        yield intent.reopened_at, "PROJECT REOPENED", [f"overturned: {intent.id}"]


def _local(moment: float) -> str:
    return _local_second(int(moment))


@lru_cache(maxsize=64)
def _local_second(second: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(second))
