"""Notices a session that goes round in circles. One with no budget would do so to the cutoff."""

from collections.abc import Hashable

WARN_AFTER = 10
STUCK_AFTER = 50
ANSWER_WEIGHT = 5
"""A repeated answer counts as so many calls: there is no honest reason to go on giving it."""
WAITING_SECONDS = 10
"""A call that takes this long may be waiting for a job, and so counts for nothing."""


class Repeats:
    """Counts the calls in a row whose result the session has had before."""

    def __init__(self) -> None:
        self.in_a_row = 0
        self._seen: set[int] = set()
        self._warned = False

    @property
    def stuck(self) -> bool:
        return self.in_a_row >= STUCK_AFTER

    def note(self, call_and_result: Hashable, seconds: float, weight: int = 1) -> None:
        if (digest := hash(call_and_result)) not in self._seen:
            self._seen.add(digest)
            self.in_a_row, self._warned = 0, False
        elif seconds < WAITING_SECONDS:
            self.in_a_row += weight

    def needs_warning(self) -> bool:
        """True once in each run of repeats."""
        due = self.in_a_row >= WARN_AFTER and not self._warned
        self._warned |= due
        return due
