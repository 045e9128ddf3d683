"""Fewer reviews: each one costs a whole request, however little has changed."""

from collections.abc import Awaitable, Callable

import anyio

from ...graph.records import Change
from ...harness.run import Run
from ...harness.session import Ending

LONGEST_WAIT = 60


class PacedReviews:
    """Holds back a review while more results may be near, unless a person has asked for it."""

    def __init__(self, run: Run, review: Callable[[], Awaitable[Ending | None]]) -> None:
        self._run, self._review = run, review
        self._asked = False
        self._patience = 0.0
        self._wait = anyio.CancelScope()
        self._changed = anyio.Event()
        run.graph.subscribe(self._on_change)

    def can_wait(self) -> bool:
        return not self._asked

    async def review(self) -> Ending | None:
        with anyio.move_on_after(self._patience) as self._wait:
            while self.can_wait() and self._all_work_has_slots():
                await self._changed.wait()
        self._asked, started = False, self._run.clock.seconds
        ending = await self._review()
        # A result that just misses a review waits for that one and the next, so a wait of
        # this length loses no more time than bad luck would.
        self._patience = min(2 * (self._run.clock.seconds - started), LONGEST_WAIT)
        return ending

    def _all_work_has_slots(self) -> bool:
        """The waiting review holds a slot too."""
        return 0 < len(self._run.graph.unfinished_intents()) < self._run.limits.slots

    def _on_change(self, change: Change) -> None:
        self._asked |= change.kind in ("hint", "review_requested")
        if change.kind == "intent":  # The step planned for these results gets a wait of its own.
            self._wait.deadline = anyio.current_time() + self._patience
        self._changed.set()
        self._changed = anyio.Event()
