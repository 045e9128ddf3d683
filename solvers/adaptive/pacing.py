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
        self._planned_revision = -1
        self._patience = 0.0
        self._wait = anyio.CancelScope()
        self._changed = anyio.Event()
        run.graph.subscribe(self._on_change)

    def can_wait(self) -> bool:
        return not self._asked

    def count_as_reviewed(self, seconds: float) -> None:
        """Someone else has just planned the work, in about the time that a review would take."""
        self._planned_revision = self._run.graph.revision
        self._learn(seconds)

    async def review(self) -> Ending | None:
        while self._may_hold_back() and self._run.graph.revision == self._planned_revision:
            await self._changed.wait()
        with anyio.move_on_after(self._patience) as self._wait:
            while self._may_hold_back():
                await self._changed.wait()
        self._asked, started = False, self._run.clock.used
        ending = await self._review()
        self._learn(self._run.clock.used - started)
        return ending

    def _learn(self, review_seconds: float) -> None:
        # A result that just misses a review waits for that one and the next, so a wait of
        # this length loses no more time than bad luck would.
        self._patience = min(2 * review_seconds, LONGEST_WAIT)

    def _may_hold_back(self) -> bool:
        """Only while all the work has slots, since the waiting review holds one too."""
        unfinished = len(self._run.graph.unfinished_intents())
        return self.can_wait() and 0 < unfinished < self._run.limits.slots

    def _on_change(self, change: Change) -> None:
        self._asked |= change.kind in ("hint", "review_requested")
        if change.kind == "intent":  # The step planned for these results gets a wait of its own.
            self._wait.deadline = anyio.current_time() + self._patience
        self._changed.set()
        self._changed = anyio.Event()
