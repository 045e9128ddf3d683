"""The slots that a run's sessions share."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from heapq import heappop, heappush

import anyio


class Slots:
    """Hands out the lowest free slot, first come first served."""

    def __init__(self, count: int) -> None:
        self._free = list(range(count))
        self._semaphore = anyio.Semaphore(count, fast_acquire=True)

    @asynccontextmanager
    async def take(self) -> AsyncIterator[int]:
        async with self._semaphore:
            slot = heappop(self._free)
            try:
                yield slot
            finally:
                heappush(self._free, slot)
