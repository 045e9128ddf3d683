"""Time in which this process did not run: it was stopped, or its machine was paused.

A thread ticks twice a second. A long gap between ticks is a suspension, unless the process spent
it computing, as when a task's own tool keeps the interpreter's lock.
"""

import asyncio
import os
import threading
import time
from functools import cache

TICK_SECONDS = 0.5
SHORTEST_SECONDS = 1.0
"""A shorter delay is the noise of a busy machine."""
_BUSY_SHARE = 0.1


class _Ticker:
    def __init__(self) -> None:
        # One value, so that a reader never sees half of a tick.
        self._latest = time.monotonic(), time.process_time(), 0.0
        threading.Thread(target=self._tick, name="cairn-ticker", daemon=True).start()

    def suspended(self, now: float) -> float:
        """It counts the gap since the latest tick, since the caller may have woken first."""
        ticked, computed, total = self._latest
        late = now - ticked - TICK_SECONDS
        if late < SHORTEST_SECONDS or time.process_time() - computed > _BUSY_SHARE * late + 1:
            return total
        return total + late

    def _tick(self) -> None:
        while True:
            time.sleep(TICK_SECONDS)
            now = time.monotonic()
            self._latest = now, time.process_time(), self.suspended(now)


_ticker = cache(_Ticker)
os.register_at_fork(after_in_child=_ticker.cache_clear)


def suspended_seconds() -> float:
    """The total since this was first asked."""
    return _ticker().suspended(time.monotonic())


def waking_time() -> float:
    """Monotonic time that stands still with the process."""
    now = time.monotonic()
    return now - _ticker().suspended(now)


class WakingLoop(asyncio.SelectorEventLoop):
    """An event loop whose time stands still with the process, so that no timeout fires for that."""

    def time(self) -> float:
        return waking_time()
