"""A live experiment's control socket: changes go out, and a person's interventions come in.

It shares the event loop with the measured runs, so no run ever waits for it. With nobody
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
    connections: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(_serve(runner, reader, writer))
        connections.add(task)
        task.add_done_callback(connections.discard)

    with ExitStack() as opened:
        try:
            listener = opened.enter_context(socket.socket(socket.AF_UNIX))
            file = _bind(listener, runner.folder.path)
            opened.callback(file.unlink, missing_ok=True)
            server = await asyncio.start_unix_server(accept, sock=listener, limit=MAX_LINE_BYTES)
            opened.callback(server.close)
        except OSError as error:
            note(
                f"{runner.folder.path} can't hold a control socket ({error.strerror}). "
                "`cairn view` will show the runs, but can't step in."
            )
        try:
            yield
        finally:
            for task in connections:
                task.cancel()


def _bind(listener: socket.socket, folder: Path) -> Path:
    file = folder / SOCKET
    file.unlink(missing_ok=True)  # We hold the folder's lock, so a killed experiment left this.
    with address(folder) as path:
        listener.bind(path)
    file.chmod(0o600)  # Nobody can connect until it listens.
    return file


async def _serve(
    runner: Runner, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    with closing(writer), suppress(OSError, ValueError):
        match json.loads(await reader.readline()):
            case {"run": str(name)}:
                writer.write(line({"refusal": _step_in(runner, name, await reader.readline())}))
            case {}:
                while True:
                    writer.write(line(_pulse(runner)))
                    await _next_change(runner)
                    await writer.drain()


def _step_in(runner: Runner, name: str, request: bytes) -> str | None:
    """Returns the refusal, if there is one."""
    run = _under_way(runner).get(name)
    if run is None:
        return "This run is not under way."
    try:
        # What the arm starts in response inherits the context, and needs the run's sandbox.
        run.context.run(intervene, run, read_intervention(request))
    except (Refusal, GraphError) as refusal:
        return str(refusal)
    return None


def _under_way(runner: Runner) -> dict[str, Run]:
    """By the name of their graph file."""
    runs = runner.live.values()
    return {r.store.path.name: r for r in runs if r.sessions_started and r.end_reason is None}


def _pulse(runner: Runner) -> dict[str, Any]:
    live = {
        name: {
            "seconds": run.clock.seconds,
            "tokens": run.usage.total_tokens,
            "cost": run.usage.cost_usd,
            "outage": run.health.outage,
            "heeds": sorted(run.heeds),
        }
        for name, run in _under_way(runner).items()
    }
    return {"live": live, "waiting": len(runner.queue)}


async def _next_change(runner: Runner) -> None:
    changed = asyncio.Event()
    with ExitStack() as subscriptions, suppress(TimeoutError):
        for run in runner.live.values():
            subscriptions.callback(run.graph.subscribe(lambda change: changed.set()))
        async with asyncio.timeout(LONGEST_GAP_SECONDS):
            await asyncio.sleep(SHORTEST_GAP_SECONDS)
            await changed.wait()
