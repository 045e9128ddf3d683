"""The chain of work that a run's answer had to wait for.

A session follows from what it needed in order to start:

- With an intent: the facts that it cites, and the planner that made it.
- With a parent: that session, which in turn waits for it.
- With neither: every fact and every ended session before it, since it is shown them. The
  exception is a peer that ran beside the session whose slot it takes over, as racers do.
- If it has no intent and gives the answer: also the facts that came while it worked.
- Every session that ended between its being ready and its start: it waited for a slot or a barrier.

An answer that is scored after its session ended, as under `final`, also waited for the peers that
had finished by then: a race counts their votes.

`calls` is the longest such chain in model calls, which does not depend on a provider's speed.
`stretches` are the chain that ended last on the clock.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...graph.records import Fact, Snapshot
from .events import AnswerChecked, Event, ModelCalled, RunEnded, SessionEnded, SessionStarted


class Stretch(NamedTuple):
    """A part of one session, in Unix time."""

    session: str
    start: float
    end: float


@dataclass(frozen=True)
class CriticalPath:
    calls: int
    stretches: tuple[Stretch, ...]
    """In order. A gap between two is time in which no session on the path worked."""
    contributors: frozenset[str]
    """The sessions that the answer rests on, by the facts that were cited."""


class _Moment(NamedTuple):
    """A time in a session, and the longest chain of calls that leads there."""

    at: float
    calls: int
    session: str


@dataclass
class _Session:
    start: SessionStarted
    after: _Moment | None
    """The last thing that it waited for."""
    moments: list[_Moment]
    end: float = math.inf
    is_finished: bool = False
    call_starts: list[float] = field(default_factory=list)
    children: list[str] = field(default_factory=list)
    """In order of ending."""

    def by(self, at: float) -> _Moment:
        index = bisect_right(self.moments, at, key=lambda moment: moment.at)
        return self.moments[max(index - 1, 0)]._replace(at=min(at, self.end))


def critical_path(events: Sequence[Event], graph: Snapshot) -> CriticalPath:
    """The path to the answer that ended the run. A run without one has the path to where it got."""
    chains = _Chains(graph)
    answers = [event for event in events if isinstance(event, AnswerChecked)]
    is_answered = any(isinstance(e, RunEnded) and e.end_reason == "answered" for e in events)
    last = answers[-1] if answers and is_answered else None
    for event in events:
        if event.session is None:
            continue
        if isinstance(event, SessionStarted):
            chains.start(event.session, event)
        elif event.session not in chains.sessions:
            continue
        elif isinstance(event, ModelCalled) and not event.cancelled:
            chains.call(event.session, event)
        elif isinstance(event, SessionEnded):
            chains.end(event.session, event)
        elif isinstance(event, AnswerChecked) and (event.accepted or event is last):
            return chains.path_to_answer(event.session, event.at)
    ends = [session.by(events[-1].at) for session in chains.sessions.values()]
    if not ends:
        return CriticalPath(0, (), frozenset())
    return CriticalPath(max(end.calls for end in ends), chains.back_from(max(ends)), frozenset())


class _Chains:
    def __init__(self, graph: Snapshot) -> None:
        self.sessions: dict[str, _Session] = {}
        self._facts = {fact.id: fact for fact in graph.facts}
        self._intents = {intent.id: intent for intent in graph.intents}
        self._ends: list[_Moment] = []
        self._planners: list[_Session] = []

    def start(self, name: str, event: SessionStarted) -> None:
        needed = list(self._needs(event))
        if event.parent or event.intent in self._intents:
            ready = max((moment.at for moment in needed), default=-math.inf)
            needed += self._ends[bisect_left(self._ends, ready, key=lambda end: end.at) :]
        calls = max((moment.calls for moment in needed), default=0)
        first = _Moment(event.at, calls, name)
        self.sessions[name] = _Session(event, max(needed, default=None), [first])
        if not event.parent and not event.intent:
            self._planners.append(self.sessions[name])

    def call(self, name: str, event: ModelCalled) -> None:
        session = self.sessions[name]
        session.moments.append(_Moment(event.at, session.moments[-1].calls + 1, name))
        session.call_starts.append(event.at - event.seconds)

    def path_to_answer(self, name: str, at: float) -> CriticalPath:
        session = self.sessions[name]
        answer, starts = session.by(at), sorted(session.call_starts)
        is_told = starts and not session.start.intent
        news = [
            moment
            for moment in self._published(self._facts.values() if is_told else (), at)
            if moment.session != name and session.start.at < moment.at <= starts[-1]
        ]
        calls = [each.calls + len(starts) - bisect_left(starts, each.at) for each in news]
        votes = [
            each.by(at)
            for each in self._planners
            if session.is_finished and each.is_finished and each.start.role == session.start.role
        ]
        calls += [each.calls for each in votes]
        stretches = self.back_from(max(news or [answer, *votes]))
        if news:
            stretches += (Stretch(name, max(news).at, at),)
        return CriticalPath(max([answer.calls, *calls]), stretches, self._cited_by(name))

    def end(self, name: str, event: SessionEnded) -> None:
        session = self.sessions[name]
        session.end, session.is_finished = event.at, event.reason == "finished"
        self._ends.append(last := session.by(event.at))
        if parent := self.sessions.get(session.start.parent or ""):
            own = parent.moments[-1]
            parent.moments.append(_Moment(event.at, max(own.calls, last.calls), own.session))
            parent.children.append(name)

    def back_from(self, moment: _Moment | None) -> tuple[Stretch, ...]:
        stretches, followed = [], set()
        while moment:
            name, at, session = moment.session, moment.at, self.sessions[moment.session]
            awaited = [
                self.sessions[child]
                for child in session.children
                if self.sessions[child].end <= at and child not in followed
            ]
            if awaited:
                start, moment = awaited[-1].end, awaited[-1].by(at)
                followed.add(moment.session)
            else:
                start, moment = session.start.at, session.after
            stretches.append(Stretch(name, start, at))
        return tuple(each for each in reversed(stretches) if each.end > each.start)

    def _cited_by(self, winner: str) -> frozenset[str]:
        finishers: dict[str | None, list[str]] = {}
        for name, session in self.sessions.items():
            if session.is_finished and session.start.intent:
                finishers.setdefault(session.start.intent, []).append(name)
        found, pending = set(), [winner]
        while pending:
            name = pending.pop()
            if name in found or name not in self.sessions:
                continue
            found.add(name)
            start = self.sessions[name].start
            if intent := self._intents.get(start.intent or ""):
                facts = [self._facts[source] for source in intent.sources]
            else:
                facts = self._facts.values() if name == winner else ()
            pending += [fact.session or "" for fact in facts]
            pending += [*finishers.get(start.intent, ()), *self.sessions[name].children]
            pending.append(start.parent or "")
        return frozenset(found)

    def _needs(self, event: SessionStarted) -> Iterator[_Moment]:
        if parent := self.sessions.get(event.parent or ""):
            # Its last call asked for this one. Any later moment is that of a sibling's end.
            ended = {self.sessions[child].end for child in parent.children}
            yield next(
                (m for m in reversed(parent.moments) if m.at not in ended), parent.moments[0]
            )
        elif intent := self._intents.get(event.intent or ""):
            yield from self._published((self._facts[id] for id in intent.sources), event.at)
            earlier = (each for each in self._planners[::-1] if each.start.at <= intent.created_at)
            if maker := self.sessions.get(intent.creator) or next(earlier, None):
                yield maker.by(intent.created_at)
        else:
            yield from self._published(self._facts.values(), event.at)
            peers = [each for each in self._planners if each.start.role == event.role]
            own = [each.end for each in peers if each.start.slot == event.slot][-1:]
            beside = {
                each.start.session
                for each in peers
                if own and each.start.slot != event.slot and each.start.at < own[0] < math.inf
            }
            yield from (end for end in self._ends if end.session not in beside)

    def _published(self, facts: Iterable[Fact], by: float) -> Iterator[_Moment]:
        for fact in facts:
            if fact.created_at <= by and (author := self.sessions.get(fact.session or "")):
                yield author.by(fact.created_at)
