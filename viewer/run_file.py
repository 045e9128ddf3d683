"""What the page shows of one run, read from its graph file. Times are on the run's clock."""

import json
import re
import threading
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from ..analysis.traces import dag
from ..analysis.traces.timeline import TIMED, Timeline, timeline
from ..graph.errors import Invalid
from ..graph.store import Store
from ..harness.errors import Refusal
from ..harness.record.critical_path import critical_path
from ..harness.record.events import (
    AnswerChecked,
    Event,
    Intervened,
    Message,
    ModelCalled,
    RunEnded,
    SessionFailed,
    read_events,
)

MOST_NODES_DRAWN = 5_000
SPENDING_STEPS = 500

_LOGGED = AnswerChecked, Intervened, SessionFailed
_SAID = Message, AnswerChecked, SessionFailed
_reading = threading.Lock()
_graphviz = threading.Lock()


def account(file: Path) -> dict[str, Any]:
    """The graph, the sessions, the spending, and a log of what else happened."""
    with Store(file, read_only=True) as store:
        graph = store.project()
        snapshot, reviews = graph.snapshot(), graph.reviews()
        with _reading:
            seen = _events_seen(file, snapshot.project.created_at)
            seen += read_events(store, *TIMED, *_LOGGED, after=seen[-1].seq if seen else 0)
            events = list(seen)
    written = (each.created_at for each in (*snapshot.facts, *snapshot.intents))
    line = timeline(events, now=max(written))
    ended = any(isinstance(event, RunEnded) for event in events)

    def timed(record: object, **more: object) -> dict[str, Any]:
        return {
            name: _clock(line, value) if value and name.split("_")[-1] == "at" else value
            for name, value in vars(record).items()
        } | more

    return {
        "facts": [timed(fact, kind="fact") for fact in snapshot.facts],
        "intents": [timed(intent, kind="intent") for intent in snapshot.intents],
        "links": dag.links(snapshot),
        "reviews": [timed(review) for review in reviews],
        "zero": line.zero,
        "seconds": line.seconds,
        "slots": line.slots,
        "sessions": [vars(span) for span in line.spans],
        "critical_path": [
            (session, _clock(line, start), _clock(line, end))
            for session, start, end in (critical_path(events, snapshot).stretches if ended else ())
        ],
        "spending": _spending(events, line),
        "log": [timed(event, kind=event.kind) for event in events if isinstance(event, _LOGGED)],
    }


def drawing(file: Path) -> str:
    """The graph as the report draws it."""
    if problem := dag.diagnose():
        raise Refusal(problem)
    with Store(file, read_only=True) as store:
        snapshot = store.project().snapshot()
    if len(snapshot.facts) + len(snapshot.intents) > MOST_NODES_DRAWN:
        raise Invalid(f"More than {MOST_NODES_DRAWN:,} nodes are not drawn", "Search finds any.")
    with _graphviz:  # It is not thread-safe.
        svg = dag.svg(snapshot)
    # The report sizes it with an inline style, which the page's policy forbids.
    return re.sub(r' style="[^"]*"', "", svg, count=1)


def transcript(file: Path, session: str, after: int) -> list[dict[str, Any]]:
    """A session's messages since event number `after`, with Unix times."""
    with Store(file, read_only=True) as store:
        events = read_events(store, *_SAID, after=after, session=session)
    return [vars(event) | {"kind": event.kind, "tool_calls": _calls(event)} for event in events]


@lru_cache(maxsize=16)
def _events_seen(file: Path, created_at: float) -> list[Event]:
    """A list to extend. Events are only ever appended, so a long run's are read just once."""
    return []


def _calls(event: Event) -> list[tuple[str, dict[str, str]]]:
    """Its tool calls, with arguments as text: a browser would round a long number."""
    return [
        (
            call["function"],
            {
                name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                for name, value in call["arguments"].items()
            },
        )
        for call in (event.tool_calls if isinstance(event, Message) else ())
    ]


def _clock(line: Timeline, at: float) -> float:
    """The accepted answer joins the graph after the clock has stopped, hence the bound."""
    return min(max(at - line.zero, 0.0), line.seconds)


def _spending(events: list[Event], line: Timeline) -> list[tuple[float, int]]:
    """Moments, and the tokens spent by each."""
    calls = [event for event in events if isinstance(event, ModelCalled)]
    totals = list(accumulate(call.tokens for call in calls))
    kept = range(len(calls) - 1, -1, -(len(calls) // SPENDING_STEPS + 1))
    return [(_clock(line, calls[n].at), totals[n]) for n in reversed(kept)]
