"""The time for which the provider holds a whole run up."""

import math
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple

import anyio

from ..suspension import waking_time

LEAST_PATIENCE_SECONDS = 120
MOST_PATIENCE_SECONDS = 3 * 3600

Probe = Callable[[], Awaitable[bool]]
"""Asks the provider something trivial, and says whether it answered."""


def patience_for(cutoff: float) -> float:
    """How long a run waits for its provider. A long run has more to lose by starting again."""
    return min(max(2 * cutoff, LEAST_PATIENCE_SECONDS), MOST_PATIENCE_SECONDS)


@dataclass(eq=False)
class Call:
    """A request, from its first attempt until it is answered or abandoned."""

    probe: Probe | None
    """None for a model on this machine, which can be slow but never hang."""
    provider: object = None
    """Whose it is, where a run has several models."""
    give_up: Callable[[], None] = lambda: None
    """Fails the attempt that is in flight, as stalled."""
    in_flight: bool = True
    has_failed: bool = False


@dataclass(eq=False)
class _Session:
    calls: set[Call] = field(default_factory=set)
    idle: int = 0


class _Stretch(NamedTuple):
    """The time since the last change. `in_flight` is None if some session is at other work."""

    start: float
    held_before: float
    in_flight: frozenset[Call] | None


@dataclass
class _Doubt:
    """A stretch that was a hold if every attempt that was then in flight goes on to fail."""

    seconds: float
    in_flight: set[Call]


class ProviderHealth:
    """How the provider has treated one run.

    The run is held while every working session is in an attempt that fails, or in the wait after
    one. Whether an attempt fails is known only when it ends, so `held_seconds` can jump. It never
    falls.

    Args:
        patience: The seconds of hold, with no answer among them, after which calls give up.
        now: The clock that holds are measured on. A suspension is lost time already, and no hold.
    """

    def __init__(
        self, patience: float = LEAST_PATIENCE_SECONDS, now: Callable[[], float] = waking_time
    ) -> None:
        self.patience = patience
        self.outage = False
        """Whether every session's request has failed, with no answer since. For display."""
        self.has_answered: set[object] = set()
        """The providers that have answered in this run."""
        self.last_fault: str | None = None
        self._now = now
        self._sessions: set[_Session] = set()
        self._current: ContextVar[_Session | None] = ContextVar("session", default=None)
        self._held = self._held_at_last_answer = 0.0
        self._stretch = _Stretch(now(), held_before=0.0, in_flight=None)
        self._doubts: list[_Doubt] = []
        self._waiters: list[tuple[set[Call], anyio.Event]] = []

    @property
    def held_seconds(self) -> float:
        """The time known to have been held, an ongoing hold included. Any thread may read it."""
        start, held_before, in_flight = self._stretch
        return held_before + (self._now() - start if in_flight == frozenset() else 0)

    @property
    def patience_left(self) -> float:
        return self.patience - (self.held_seconds - self._held_at_last_answer)

    @contextmanager
    def session(self) -> Iterator[None]:
        """Count this block as a working session. Its calls are those made in it or its tasks."""
        session = _Session()
        with self._change():
            self._sessions.add(session)
        token = self._current.set(session)
        try:
            yield
        finally:
            self._current.reset(token)
            with self._change():
                self._sessions.remove(session)

    @contextmanager
    def idle(self) -> Iterator[None]:
        """In this block the current session only waits for others, so it keeps no run going."""
        session = self._current.get() or _Session()
        with self._change():
            session.idle += 1
        try:
            yield
        finally:
            with self._change():
                session.idle -= 1

    async def settled(self, probe_after: float = math.inf) -> None:
        """If the run may be held right now, wait until that is known.

        At a cutoff, a silent call may be a long think or a stall. This returns at the first sign
        of life, or when the calls have failed and `held_seconds` includes them. After
        `probe_after` seconds a probe decides: if that gets no answer either, they have stalled.
        """
        silent, known = set(self._stretch.in_flight or ()), anyio.Event()
        probes = {call.provider: call.probe for call in silent if call.probe}
        if not silent or not all(call.probe for call in silent):
            return

        async def decide(provider: object, probe: Probe) -> None:
            await anyio.sleep(probe_after)
            if await probe():
                known.set()
            else:
                for call in [call for call in silent if call.provider is provider]:
                    call.give_up()

        self._waiters.append((silent, known))
        async with anyio.create_task_group() as tasks:
            for provider, probe in probes.items():
                tasks.start_soon(decide, provider, probe)
            await known.wait()
            tasks.cancel_scope.cancel()

    @contextmanager
    def call(self, probe: Probe | None = None, provider: object = None) -> Iterator[Call]:
        """Follow one request. One that belongs to no session counts as a session of its own."""
        session = self._current.get()
        if session not in self._sessions:
            with self.session(), self.call(probe, provider) as call:
                yield call
            return
        call = Call(probe, provider)
        with self._change():
            session.calls.add(call)
        try:
            yield call
        finally:
            with self._change():
                session.calls.remove(call)
            # It was answered or we cancelled it, and neither is a sign of an outage.
            self._doubts = [doubt for doubt in self._doubts if call not in doubt.in_flight]
            self.heard()

    def sent(self, call: Call) -> None:
        with self._change():
            call.in_flight = True

    def heard(self) -> None:
        """Note a sign of life, such as a piece of a reply."""
        while self._waiters:
            self._waiters.pop()[1].set()

    def answered(self, provider: object = None) -> None:
        self.outage = False
        self.has_answered.add(provider)
        self._held_at_last_answer = self.held_seconds

    def failed(self, call: Call, fault: str) -> None:
        self.last_fault = fault
        with self._change():
            call.in_flight, call.has_failed = False, True
            for doubt in self._doubts:
                doubt.in_flight.discard(call)
            self._held += sum(doubt.seconds for doubt in self._doubts if not doubt.in_flight)
            self._doubts = [doubt for doubt in self._doubts if doubt.in_flight]
        calls = self._calls_of_all()
        self.outage |= bool(calls) and all(each.has_failed for each in calls)
        for in_flight, known in self._waiters:
            in_flight.discard(call)
            if not in_flight:
                known.set()

    def _calls_of_all(self) -> list[Call]:
        """The calls of the working sessions, or none if any of those is at other work."""
        if any(not (session.calls or session.idle) for session in self._sessions):
            return []
        return [call for session in self._sessions for call in session.calls]

    @contextmanager
    def _change(self) -> Iterator[None]:
        """Close the current stretch, and start another when the block has made its change."""
        now, (start, _, in_flight) = self._now(), self._stretch
        if in_flight:
            self._doubts.append(_Doubt(now - start, set(in_flight)))
        elif in_flight is not None:
            self._held += now - start
        yield
        calls = self._calls_of_all()
        in_flight = frozenset(call for call in calls if call.in_flight) if calls else None
        self._stretch = _Stretch(now, self._held, in_flight)
