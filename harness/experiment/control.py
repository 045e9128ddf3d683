"""A live experiment's control socket: changes go out, and a person's interventions come in.

It is the coordinator's, and no run ever waits for it. A watcher that stops reading stalls only its
own task.
"""

import asyncio
import json
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Any

from ..errors import Refusal
from .control_client import MAX_LINE_BYTES, SOCKET, address, line
from .coordinator import Coordinator
from .interventions import read_intervention
from .live_try import LiveTry


@asynccontextmanager
async def control_socket(
    coordinator: Coordinator, note: Callable[[str], None]
) -> AsyncIterator[None]:
    """Listen in the coordinator's folder. If that can hold no socket, say so and go on without."""
    with closing(_Connections(coordinator)) as connections, ExitStack() as opened:
        try:
            listener = opened.enter_context(socket.socket(socket.AF_UNIX))
            file = _bind(listener, coordinator.folder.path)
            opened.callback(file.unlink, missing_ok=True)
            server = await asyncio.start_unix_server(
                connections.accept, sock=listener, limit=MAX_LINE_BYTES
            )
            opened.callback(server.close)
        except OSError as error:
            note(
                f"{coordinator.folder.path} can't hold a control socket ({error.strerror}). "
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

    def __init__(self, coordinator: Coordinator) -> None:
        self._coordinator = coordinator
        self._tasks: set[asyncio.Task[None]] = set()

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
                    refusal = await self._step_in(name, await reader.readline())
                    writer.write(line({"refusal": refusal}))
                case {}:
                    while True:
                        changed = self._coordinator.changed
                        writer.write(line(self._pulse()))
                        await writer.drain()
                        await changed.wait()

    async def _step_in(self, name: str, request: bytes) -> str | None:
        """Returns the refusal, if there is one."""
        live = self._by_name().get(name)
        if live is None:
            return "This run is not under way."
        try:
            return await live.step_in(read_intervention(request))
        except Refusal as refusal:
            return str(refusal)

    def _pulse(self) -> dict[str, Any]:
        runs = {
            name: {
                "seconds": state.seconds,
                "tokens": state.usage.total_tokens,
                "cost": state.usage.cost_usd,
                "outage": state.waiting_for_provider,
                "assisted": live.assisted,
                "heeds": state.interventions,
            }
            for name, live in self._by_name().items()
            if (state := live.state) and (state.busy_slots or state.usage.spent_tokens)
        }
        return {"live": runs, "waiting": len(self._coordinator.queue)}

    def _by_name(self) -> dict[str, LiveTry]:
        return {live.spec.file.name: live for live in self._coordinator.live.values()}
