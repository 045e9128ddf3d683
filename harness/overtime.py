"""Time past the cutoff, for the work that the provider held up while other work went on.

A hold of the whole run stops its clock, and a lone agent meets no other kind. In a team the
provider may hold up only the session that matters. That session may then work for as long past the
cutoff, and so may all that can have waited for it. The others stop at the cutoff.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import anyio

from .clock import Clock
from .models.health import ProviderHealth
from .workplace import Workplace

# A session can be given time by what the clock or any other session does.
_LOOK_AGAIN_SECONDS = 0.05


@dataclass(eq=False)
class Shift:
    """One stretch of a session's work."""

    place: Workplace
    has_own_part: bool
    """If not, it plans or leads, and may be waiting for any result."""
    started_late_by: float
    held_alone: Callable[[], float]


class Overtime:
    def __init__(self, clock: Clock, health: ProviderHealth, cutoff: float) -> None:
        self._clock, self._health, self._cutoff = clock, health, cutoff
        self._shifts: set[Shift] = set()
        self._results_late_by: dict[Workplace, float] = defaultdict(float)

    @property
    def seconds(self) -> float:
        """The most that any work is owed. Any thread may read it."""
        late = [*self._results_late_by.values(), *map(self._late_by, [*self._shifts])]
        return max(late, default=0.0)

    def seconds_left(self, shift: Shift | None = None) -> float:
        """Of this shift, or else of the run."""
        return self._cutoff + (self._late_by(shift) if shift else self.seconds) - self._clock.used

    @contextmanager
    def shift(self, place: Workplace, *, has_own_part: bool) -> Iterator[Shift]:
        """Work starts as late as the latest result that it may build on."""
        with self._health.session() as held_alone:
            shift = Shift(place, has_own_part, self._results_late_by[place], held_alone)
            self._shifts.add(shift)
            try:
                yield shift
            finally:
                self.note_result(shift)
                self._shifts.remove(shift)

    def note_result(self, shift: Shift) -> None:
        """It has published something, or ended."""
        if shift in self._shifts:
            late = self._results_late_by
            late[shift.place] = max(late[shift.place], self._late_by(shift))

    async def wait_for_time(self, shift: Shift) -> None:
        if self.seconds_left(shift) <= 0:
            with self._health.idle():
                while self.seconds_left(shift) <= 0:
                    await anyio.sleep(_LOOK_AGAIN_SECONDS)

    def _late_by(self, shift: Shift) -> float:
        # Beside a session that neither works nor waits, a hold would put the cutoff off for ever.
        own = min(shift.started_late_by + shift.held_alone(), self._cutoff + self._health.patience)
        return own if shift.has_own_part else max(own, self._results_late_by[shift.place])
