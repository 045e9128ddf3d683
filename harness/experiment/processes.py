"""Starts a run process, and sees that nothing of it outlives the coordinator.

    coordinator ── lifeline ── keeper ── parent of ── run process
         └────────────────── channel ──────────────────────┘

Both are forks of the coordinator. So they start at once, and all have the very same samples, even
from a task that draws them at random. They leave the terminal's session, where no key and no full
pipe can reach them. The keeper only waits: when the run process or the coordinator dies, it kills
what is left and removes the sandboxes.
"""

import asyncio
import builtins
import contextvars
import gc
import os
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NoReturn, Self
from weakref import WeakSet

import rich

from ..suspension import WakingLoop
from .messages import Channel, ToCoordinator, ToProcess

Serve = Callable[[socket.socket], Coroutine[Any, Any, None]]

_STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP

# A process learns of our death when these close, so no fork may keep a copy.
_coordinators_ends: WeakSet[socket.socket] = WeakSet()


class RunProcess:
    """The coordinator's hold on one run process."""

    def __init__(
        self, channel: Channel[ToProcess, ToCoordinator], lifeline: socket.socket, keeper: int
    ) -> None:
        self.channel, self._lifeline, self._keeper = channel, lifeline, keeper

    @classmethod
    async def start(cls, serve: Serve, sweep: Callable[[], None], output: Path) -> Self:
        """Start one.

        Args:
            serve: Its life, given its end of the channel.
            sweep: Removes the sandboxes of dead processes.
            output: The file that takes whatever it prints.
        """
        (ours, theirs), (lifeline, keepers) = socket.socketpair(), socket.socketpair()
        _coordinators_ends.update([ours, lifeline])
        with theirs, keepers:
            keeper = _fork(partial(_keep, keepers, theirs, serve, sweep, output))
        return cls(await Channel.open(ours), lifeline, keeper)

    async def dismiss(self, seconds: float) -> None:
        """Tell it that there are no more runs, and give it `seconds` to exit by itself."""
        self.channel.close()
        await asyncio.wait([self._ending], timeout=seconds)

    async def end(self) -> str:
        """Kill it if it still lives, wait until its sandboxes are gone, and say how it ended."""
        self.channel.close()
        with suppress(OSError):  # It has ended already.
            self._lifeline.shutdown(socket.SHUT_WR)
        return await asyncio.shield(self._ending)

    @cached_property
    def _ending(self) -> asyncio.Task[str]:
        return asyncio.create_task(asyncio.to_thread(self._wait_for_keeper))

    def _wait_for_keeper(self) -> str:
        with suppress(ChildProcessError):  # The calling program may reap children itself.
            os.waitpid(self._keeper, 0)
        with self._lifeline, suppress(OSError, ValueError):
            code = int(self._lifeline.recv(16, socket.MSG_DONTWAIT))
            return f"exited with code {code}" if code >= 0 else f"got {signal.Signals(-code).name}"
        return "ended"


def _fork(life: Callable[[], None]) -> int:
    """The id of a process that lives `life`, and never returns into its parent's stack."""
    return os.fork() or _live(life)


def _live(life: Callable[[], None]) -> NoReturn:
    try:
        contextvars.Context().run(life)
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _keep(
    lifeline: socket.socket,
    channel: socket.socket,
    serve: Serve,
    sweep: Callable[[], None],
    output: Path,
) -> None:
    _leave_the_coordinator(output)

    def run() -> None:
        os.setpgid(0, 0)
        lifeline.close()
        _restaff_thread_pools()
        # The loop is not closed: that would wait for threads that a task may have left stuck.
        WakingLoop().run_until_complete(serve(channel))

    process = _fork(run)
    with suppress(OSError):  # Whichever of us is first makes the group.
        os.setpgid(process, process)
    channel.close()
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)

    def kill() -> None:
        with suppress(OSError):
            os.killpg(process, signal.SIGKILL)

    def kill_when_let_go() -> None:
        with suppress(OSError):
            lifeline.recv(1)
        kill()

    threading.Thread(target=kill_when_let_go, daemon=True).start()
    code = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
    kill()
    with suppress(OSError):
        lifeline.sendall(str(code).encode())
    if code:
        sweep()


def _restaff_thread_pools() -> None:
    """A fork has none of its parent's threads, and a task's pool would wait for them."""
    for pool in gc.get_referrers(ThreadPoolExecutor):
        if type(pool) is ThreadPoolExecutor:
            vars(pool).update(
                _threads=set(), _work_queue=SimpleQueue(), _idle_semaphore=threading.Semaphore(0)
            )


def _leave_the_coordinator(output: Path) -> None:
    os.setsid()
    signal.set_wakeup_fd(-1)
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    for end in _coordinators_ends:
        end.close()
    with open(os.devnull) as nothing, output.open("a") as file:  # noqa: PTH123
        for source, standard in ((nothing, 0), (file, 1), (file, 2)):
            os.dup2(source.fileno(), standard)
    if builtins.__dict__.pop("get_ipython", None):  # Or Inspect draws in the parent's notebook.
        rich.reconfigure()
    # The inherited streams may hold text that the coordinator has yet to write.
    sys.stdout = sys.stderr = os.fdopen(
        1, "w", buffering=1, encoding="utf-8", errors="backslashreplace", closefd=False
    )
