"""Ends a run at its cutoff, even when its work won't be cancelled."""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager

import anyio

GRACE_SECONDS = 20.0


async def watched(
    work: Coroutine[None, None, None],
    ended: anyio.Event,
    cutoff: float,
    cut_off: Callable[[], None],
) -> None:
    """Do `work` until `ended`. Call `cut_off`, which must set `ended`, after `cutoff` seconds.

    Work that ignores its cancellation is abandoned after a grace period. Work that blocks the
    event loop, such as a task's own tool in an endless `time.sleep`, is interrupted by a signal.
    """
    task = asyncio.ensure_future(work)
    try:
        with _interrupt_after(cutoff + GRACE_SECONDS, cut_off), anyio.move_on_after(cutoff) as wait:
            await ended.wait()
        if wait.cancelled_caught:
            cut_off()
    finally:
        if not ended.is_set():
            task.cancel()
        with anyio.CancelScope(shield=True):
            await asyncio.wait([task], timeout=GRACE_SECONDS)
        task.cancel()


_overdue: list[Callable[[], None]] = []


def _interrupt(signum: int, frame: object) -> None:
    while _overdue:
        _overdue.pop()()
    # Between tasks nothing blocks, and an exception would stop the event loop itself.
    if asyncio.current_task() is not None:
        raise TimeoutError("still running after the cutoff")


@contextmanager
def _interrupt_after(seconds: float, cut_off: Callable[[], None]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield  # Only the main thread can take a signal.
        return
    main = threading.get_ident()

    def fire() -> None:
        _overdue.append(cut_off)
        signal.pthread_kill(main, signal.SIGUSR2)

    signal.signal(signal.SIGUSR2, _interrupt)
    timer = threading.Timer(seconds, fire)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
