"""The Docker engine: calls through its SDK, and the streams of a process in a container."""

import json
import math
import os
import socket
import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, Self, TypeVar

import anyio
import docker
from anyio.abc import ByteStream
from anyio.streams.buffered import BufferedByteReceiveStream
from docker.errors import DockerException
from inspect_ai.util import SandboxUnavailableError

from ...errors import Refusal
from ..process import CANNOT_START

T = TypeVar("T")

_FRAME_HEADER = struct.Struct(">BxxxI")
_HUNG_UP = (anyio.IncompleteRead, anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)


class Engine:
    def __init__(self) -> None:
        try:
            self.api = docker.from_env(timeout=120, max_pool_size=512).api
            info = self.api.info()
        except (DockerException, OSError) as error:
            remedy = (
                "Add yourself to the group `docker`"
                if "Permission denied" in str(error)
                else "Install and start it, or correct $DOCKER_HOST"
            )
            raise Refusal(f"Cannot reach the Docker engine. {remedy}.") from error
        self.socket_path: str = getattr(self.api.get_adapter(self.api.base_url), "socket_path", "")
        if not self.socket_path:
            raise Refusal("cairn needs a Docker engine on a Unix socket. Correct $DOCKER_HOST.")
        self.cpus: int = info["NCPU"]
        root = Path(info["DockerRootDir"])
        is_here = info["Name"] == socket.gethostname() and os.access(root, os.F_OK)
        self.root_folder = root if is_here else None
        """Where the engine keeps its files, if that is on this machine."""


@cache
def engine() -> Engine:
    return Engine()


# A forked process that shared its parent's pooled connections would read the parent's replies.
os.register_at_fork(after_in_child=engine.cache_clear)


async def call(function: Callable[..., T], *args: Any, **kwargs: Any) -> T:
    """Call the SDK in a thread, with no queue before it. A failure is the sandbox's."""
    try:
        work = partial(function, *args, **kwargs)
        return await anyio.to_thread.run_sync(work, limiter=anyio.CapacityLimiter(math.inf))
    except (DockerException, OSError) as error:
        reason = getattr(error, "explanation", None) or error
        raise SandboxUnavailableError(f"Docker: {reason}") from error


class DockerProcess:
    """An Engine API exec. The SDK's own attach blocks, and can lose the first bytes of output."""

    def __init__(self, exec_id: str, connection: ByteStream) -> None:
        self._id, self._connection = exec_id, connection
        self._incoming = BufferedByteReceiveStream(connection)

    @classmethod
    async def start(
        cls,
        container: str,
        argv: Sequence[str],
        env: dict[str, str],
        user: str | None,
        workdir: str | None = "/",
    ) -> Self:
        options = {"stdin": True, "environment": env, "user": user or "", "workdir": workdir}
        created = await call(engine().api.exec_create, container, list(argv), **options)
        try:
            process = cls(created["Id"], await anyio.connect_unix(engine().socket_path))
        except OSError as error:
            raise SandboxUnavailableError(f"Docker: {error}") from error
        try:
            await process._attach()
        except BaseException:
            await process.close()
            raise
        return process

    async def _attach(self) -> None:
        body = json.dumps({"Detach": False, "Tty": False})
        await self.write(
            f"POST /v{engine().api.api_version}/exec/{self._id}/start HTTP/1.1\r\n"
            "Host: docker\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        status = b"no reply"
        with suppress(*_HUNG_UP):
            status = (await self._incoming.receive_until(b"\r\n\r\n", 2**16)).splitlines()[0]
        if status.split()[1] not in (b"101", b"200"):
            raise SandboxUnavailableError(f"Docker did not start a command: {status.decode()}")

    async def write(self, data: bytes) -> None:
        with suppress(*_HUNG_UP):
            await self._connection.send(data)

    async def end_input(self) -> None:
        with suppress(*_HUNG_UP):
            await self._connection.send_eof()

    async def receive(self) -> tuple[int, bytes] | None:
        try:
            header = await self._incoming.receive_exactly(_FRAME_HEADER.size)
            stream, size = _FRAME_HEADER.unpack(header)
            return stream, await self._incoming.receive_exactly(size)
        except _HUNG_UP:
            return None

    async def exit_code(self) -> int:
        while (state := await call(engine().api.exec_inspect, self._id))["Running"]:
            await anyio.sleep(0.01)
        return CANNOT_START if state["ExitCode"] is None else state["ExitCode"]

    async def close(self) -> None:
        await anyio.aclose_forcefully(self._connection)
