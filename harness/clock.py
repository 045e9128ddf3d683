"""The clock of a run."""

import time


class Clock:
    """Monotonic wall time from activation until it is stopped."""

    def __init__(self) -> None:
        self._stopped_at: float | None = None
        self.start()

    def start(self) -> None:
        self.started_at = time.time()
        self._zero = time.monotonic()

    def stop(self) -> None:
        self._stopped_at = self.seconds

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._zero if self._stopped_at is None else self._stopped_at

    def now(self) -> float:
        """Unix time that never jumps, so that records line up with `seconds`."""
        return self.started_at + time.monotonic() - self._zero
