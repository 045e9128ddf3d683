"""A live experiment's control socket: changes go out, and a person's interventions come in.

It shares the event loop with the measured runs, and no run ever waits for it. With nobody
connected it does nothing. A watcher that stops reading stalls only its own task.
"""

import asyncio
import json
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Any

from ...graph.errors import GraphError
from ..errors import Refusal
from ..run import Run
from .control_client import MAX_LINE_BYTES, SOCKET, address, line
from .interventions import intervene, read_intervention
from .runner import Runner

LONGEST_GAP_SECONDS = 0.5
"""Between pulses, while no graph changes."""
SHORTEST_GAP_SECONDS = 0.05


@asynccontextmanager
async def control_socket(runner: Runner, note: Callable[[str], None]) -> AsyncIterator[None]:
    """Listen in the runner's folder. If that can hold no socket, say so and go on without."""
    with closing(_Connections(runner)) as connections, ExitStack() as opened:
        try:
            listener = opened.enter_context(socket.socket(socket.AF_UNIX))
            file = _bind(listener, runner.folder.path)
            opened.callback(file.unlink, missing_ok=True)
            server = await asyncio.start_unix_server(
                connections.accept, sock=listener, limit=MAX_LINE_BYTES
            )
            opened.callback(server.close)
        except OSError as error:
            note(
                f"{runner.folder.path} can't hold a control socket ({error.strerror}). "
                "`cairn view` will show the runs, but can't step in."
            )
        yield


def _bind(listener: socket.socket, folder: Path) -> Path:
    file = folder / SOCKET
    file.unlink(missing_ok=True)  # We hold the folder's lock, so a killed experiment left this.
    with address(folder) as path:
        listener.bind(path)
    file.chmod(0o600)  # Nobody can connect until it listens.
    return file


class _Connections:
    """Runs are known to the other end by the names of their graph files."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._tasks: set[asyncio.Task[None]] = set()
        self._assisted: set[str] = set()

    def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._serve(reader, writer))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError):
            match json.loads(await reader.readline()):
                case {"run": str(name)}:
                    writer.write(line({"refusal": self._step_in(name, await reader.readline())}))
                case {}:
                    while True:
                        writer.write(line(self._pulse()))
                        await self._next_change()
                        await writer.drain()

    def _step_in(self, name: str, request: bytes) -> str | None:
        """Returns the refusal, if there is one."""
        run = self._under_way().get(name)
        if run is None:
            return "This run is not under way."
        try:
            # What the arm starts in response inherits the context, and needs the run's sandbox.
            run.context.run(intervene, run, read_intervention(request))
        except (Refusal, GraphError) as refusal:
            return str(refusal)
        self._assisted.add(name)
        return None

    def _pulse(self) -> dict[str, Any]:
        live = {
            name: {
                "seconds": run.clock.seconds,
                "tokens": run.usage.total_tokens,
                "cost": run.usage.cost_usd,
                "outage": run.health.outage,
                "assisted": name in self._assisted,
                "heeds": sorted(run.heeds),
            }
            for name, run in self._under_way().items()
        }
        return {"live": live, "waiting": len(self._runner.queue)}

    def _under_way(self) -> dict[str, Run]:
        runs = self._runner.live.values()
        return {r.store.path.name: r for r in runs if r.sessions_started and r.end_reason is None}

    async def _next_change(self) -> None:
        changed = asyncio.Event()
        with ExitStack() as subscriptions, suppress(TimeoutError):
            for run in self._runner.live.values():
                subscriptions.callback(run.graph.subscribe(lambda change: changed.set()))
            async with asyncio.timeout(LONGEST_GAP_SECONDS):
                await asyncio.sleep(SHORTEST_GAP_SECONDS)
                await changed.wait()
