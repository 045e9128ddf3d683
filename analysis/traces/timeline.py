"""Which session ran in which slot, and when. Times are seconds on the run's clock."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from ...harness.record.events import (
    AnswerChecked,
    Event,
    ModelCalled,
    RunEnded,
    RunStarted,
    SessionEnded,
    SessionStarted,
)

TIMED = RunStarted, RunEnded, SessionStarted, SessionEnded, ModelCalled, AnswerChecked
"""The events that `timeline` needs."""


@dataclass(frozen=True)
class Span:
    session: str
    role: str
    slot: int
    intent: str | None
    start: float
    end: float
    reason: str | None
    """Why it ended. None while it runs, or if the process was killed."""
    tokens: int


@dataclass(frozen=True)
class Answer:
    at: float
    session: str | None
    accepted: bool


@dataclass(frozen=True)
class Timeline:
    zero: float
    """The Unix time of second zero, for placing the graph's facts and intents."""
    seconds: float
    slots: int
    spans: tuple[Span, ...]
    """In order of starting."""
    answers: tuple[Answer, ...]

    @property
    def roles(self) -> list[str]:
        return list(dict.fromkeys(span.role for span in self.spans))


def timeline(events: Sequence[Event], now: float | None = None) -> Timeline:
    """A run's sessions, from its events so far. A live run is drawn up to Unix time `now`."""
    if not events:
        return Timeline(now or 0.0, 0.0, 0, (), ())
    start = next((event for event in events if isinstance(event, RunStarted)), None)
    start = start or RunStarted(at=events[0].at)
    if end := next((event for event in events if isinstance(event, RunEnded)), None):
        seconds = end.seconds
    else:
        seconds = max(now or 0.0, events[-1].at) - start.at

    def clock(event: Event) -> float:
        # Sessions are torn down after the clock has stopped.
        return min(max(event.at - start.at, 0.0), seconds)

    ends = {event.session: event for event in events if isinstance(event, SessionEnded)}
    spent: Counter[str | None] = Counter()
    for event in events:
        if isinstance(event, ModelCalled):
            spent[event.session] += event.tokens

    def span(started: Event) -> Span:
        ended = ends.get(started.session)
        return Span(
            session=started.session or "",
            role=started.role or "session",
            slot=started.slot or 0,
            intent=started.intent,
            start=clock(started),
            end=clock(ended) if ended else seconds,
            reason=ended.reason if ended else None,
            tokens=ended.tokens if ended else spent[started.session],
        )

    spans = tuple(span(event) for event in events if isinstance(event, SessionStarted))
    answers = tuple(
        Answer(clock(event), event.session, event.accepted)
        for event in events
        if isinstance(event, AnswerChecked)
    )
    slots = max([start.slots, *(each.slot + 1 for each in spans)])
    return Timeline(start.at, seconds, slots, spans, answers)


def concurrency(spans: Iterable[Span]) -> list[tuple[float, int]]:
    """Each moment at which the number of running sessions changes, and the number from then on."""
    change: Counter[float] = Counter({0.0: 0})
    for span in spans:
        change[span.start] += 1
        change[span.end] -= 1
    moments = sorted(change)
    return list(zip(moments, accumulate(change[moment] for moment in moments), strict=True))
