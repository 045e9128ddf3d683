"""The time for which the provider holds up one session, or all of a run's at once."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

Probe = Callable[[], Awaitable[bool]]
"""Asks the provider something trivial, and says whether it answered."""


@dataclass(eq=False)
class Call:
    """A request, from its first attempt until it is answered or abandoned."""

    probe: Probe | None
    """None for a model on this machine, which can be slow but never hang."""
    give_up: Callable[[], None] = lambda: None
    """Fails the attempt that is in flight, as stalled."""
    on_news: Callable[[], None] = lambda: None
    """Hears of each sign of life, and of the end of each attempt."""
    in_flight: bool = True
    has_failed: bool = False
    hangs: int = 0
    """How often it was silent, and was given up, while the provider answered a probe."""
    has_hung_alone: bool = False
    """Whether that is why the attempt in flight is failing."""

    def heard(self) -> None:
        self.on_news()


class _Stretch(NamedTuple):
    """The time since the last change. `in_flight` is None if there is other work going on."""

    start: float
    held_before: float
    in_flight: frozenset[Call] | None


@dataclass
class _Doubt:
    """A stretch that was a hold if every attempt that was then in flight goes on to fail."""

    seconds: float
    in_flight: set[Call]


class Hold:
    """Adds up the time in which every call is in an attempt that fails, or in the wait after one.

    Whether an attempt fails is known only when it ends, so `seconds` can jump. It never falls.
    """

    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._stretch = _Stretch(now(), held_before=0.0, in_flight=None)
        self._doubts: list[_Doubt] = []

    @property
    def seconds(self) -> float:
        """The time known to have been held, an ongoing hold included. Any thread may read it."""
        start, held_before, in_flight = self._stretch
        return held_before + (self._now() - start if in_flight == frozenset() else 0)

    def follow(self, calls: Collection[Call], failed: Call | None = None) -> None:
        """From now on all work waits for `calls`. With none, it waits for no provider."""
        now, (start, held, in_flight) = self._now(), self._stretch
        if in_flight is not None:
            self._doubts.append(_Doubt(now - start, set(in_flight)))
        for doubt in self._doubts:
            doubt.in_flight -= {failed}
        held += sum(doubt.seconds for doubt in self._doubts if not doubt.in_flight)
        self._doubts = [doubt for doubt in self._doubts if doubt.in_flight]
        in_flight = frozenset(call for call in calls if call.in_flight) if calls else None
        self._stretch = _Stretch(now, held, in_flight)

    def forget(self, call: Call) -> None:
        """It was answered or we cancelled it, and neither is a sign of an outage."""
        self._doubts = [doubt for doubt in self._doubts if call not in doubt.in_flight]
