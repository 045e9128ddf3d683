"""Ends a run at its cutoff, even when its work won't be cancelled."""

import asyncio
import signal
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager

import anyio

GRACE_SECONDS = 20.0
_SHORTEST_WAIT_SECONDS = 0.01


async def watched(
    work: Coroutine[None, None, None],
    ended: anyio.Event,
    left: Callable[[], float],
    cut_off: Callable[[], None],
    settled: Callable[[], Awaitable[None]],
) -> None:
    """Do `work` until `ended`. Call `cut_off`, which must set `ended`, when no seconds are `left`.

    First it waits for `settled`, which may find that time was lost, and so that some is left.
    Work that ignores its cancellation is abandoned after a grace period. Work that blocks the
    event loop, such as a task's own tool in an endless `time.sleep`, is interrupted by a signal.
    """
    task = asyncio.ensure_future(work)
    settling = False
    try:
        with _interrupt_when_overdue(lambda: 0.0 if settling else left(), cut_off):
            # Time that is lost meanwhile moves the cutoff.
            while not ended.is_set() and (seconds := left()) > 0:
                with anyio.move_on_after(max(seconds, _SHORTEST_WAIT_SECONDS)):
                    await ended.wait()
                if not ended.is_set() and left() <= 0:
                    settling = True
                    await settled()
                    settling = False
        if not ended.is_set():
            cut_off()
    finally:
        if not ended.is_set():
            task.cancel()
        with anyio.CancelScope(shield=True):
            await asyncio.wait([task], timeout=GRACE_SECONDS)
        task.cancel()


@contextmanager
def never_blocked_for(seconds: float) -> Iterator[None]:
    """Raise TimeoutError in code that keeps the event loop from turning for so long."""
    loop = asyncio.get_running_loop()
    turned_at, timer = loop.time(), loop.call_soon(lambda: beat())

    def beat() -> None:
        nonlocal turned_at, timer
        turned_at, timer = loop.time(), loop.call_later(seconds / 10, beat)

    def start_over() -> None:
        nonlocal turned_at
        turned_at = loop.time()

    try:
        with _interrupt_when_overdue(lambda: turned_at + seconds - loop.time(), start_over):
            yield
    finally:
        timer.cancel()


_overdue: list[Callable[[], None]] = []


def _interrupt(signum: int, frame: object) -> None:
    while _overdue:
        _overdue.pop()()
    # Between tasks nothing blocks, and an exception would stop the event loop itself.
    if asyncio.current_task() is not None:
        raise TimeoutError("it was still running when its time was up")


@contextmanager
def _interrupt_when_overdue(
    left: Callable[[], float], cut_off: Callable[[], None]
) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield  # Only the main thread can take a signal.
        return
    main, done = threading.get_ident(), threading.Event()

    def watch() -> None:
        while (seconds := left() + GRACE_SECONDS) > 0:
            if done.wait(seconds):
                return
        _overdue.append(cut_off)
        signal.pthread_kill(main, signal.SIGUSR2)

    signal.signal(signal.SIGUSR2, _interrupt)
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
