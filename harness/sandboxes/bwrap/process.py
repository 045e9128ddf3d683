"""The harness's side of one command in a bubblewrap sandbox. `init.py` is the other."""

import json
import os
import select
import socket
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from io import FileIO
from typing import Any

import anyio
from inspect_ai.util import SandboxUnavailableError

from ..process import STDERR, STDOUT

_LOST = "The bubblewrap sandbox has gone: something outside it killed its first process."
_PIPE_BYTES = 2**20


class BwrapProcess:
    def __init__(self, channel: socket.socket, pipes: list[FileIO]) -> None:
        self._channel, self._pipes = channel, pipes
        self._outputs = {stream: pipes[stream] for stream in (STDOUT, STDERR)}

    async def write(self, data: bytes) -> None:
        await _write_all(self._pipes[0].fileno(), data)

    async def end_input(self) -> None:
        self._pipes[0].close()

    async def receive(self) -> tuple[int, bytes] | None:
        while self._outputs:
            # Background jobs may hold the pipes open, so once the command has ended each pipe is
            # read one last time.
            ended = self._channel.fileno() in await _readable(
                self._channel, *self._outputs.values()
            )
            for stream, pipe in list(self._outputs.items()):
                data = pipe.read(_PIPE_BYTES)
                if ended or data == b"":
                    del self._outputs[stream]
                if data:
                    return stream, data
        return None

    async def exit_code(self) -> int:
        await anyio.wait_readable(self._channel)
        try:
            return int(self._channel.recv(8))
        except (OSError, ValueError):
            raise SandboxUnavailableError(_LOST) from None

    async def close(self) -> None:
        for file in (self._channel, *self._pipes):
            file.close()


async def start_process(
    init: socket.socket, argv: Sequence[str], env: dict[str, str]
) -> BwrapProcess:
    with ExitStack() as ours:
        with ExitStack() as theirs:
            channel, their_channel = socket.socketpair()
            ours.enter_context(channel).setblocking(False)
            descriptors = [theirs.enter_context(their_channel).fileno()]
            pipes = []
            for our_mode, their_mode in ("wr", "rw", "rw"):
                ends = dict(zip("rw", os.pipe(), strict=True))
                os.fchmod(ends["r"], 0o666)  # So that another user can open /dev/stdout.
                os.set_blocking(ends[our_mode], False)
                pipes.append(ours.enter_context(FileIO(ends[our_mode], our_mode)))
                theirs.callback(os.close, ends[their_mode])
                descriptors.append(ends[their_mode])
            await tell_init(init, {}, descriptors)
        await _write_all(channel.fileno(), json.dumps({"argv": argv, "env": env}).encode() + b"\n")
        ours.pop_all()
    return BwrapProcess(channel, pipes)


async def tell_init(
    init: socket.socket, message: dict[str, Any], descriptors: Sequence[int] = ()
) -> None:
    while True:
        try:
            socket.send_fds(init, [json.dumps(message).encode()], descriptors)
            return
        except BlockingIOError:  # Hundreds of commands are waiting to start.
            await anyio.sleep(0.01)
        except OSError:
            raise SandboxUnavailableError(_LOST) from None


async def _write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    with suppress(ConnectionError):  # A command need not read its input.
        while rest:
            try:
                rest = rest[os.write(descriptor, rest) :]
            except BlockingIOError:
                await anyio.wait_writable(descriptor)


async def _readable(*files: socket.socket | FileIO) -> list[int]:
    """Wait until any of the files can be read, and say which."""
    with select.epoll() as watch:
        for file in files:
            watch.register(file, select.EPOLLIN)
        await anyio.wait_readable(watch.fileno())
        return [descriptor for descriptor, _ in watch.poll(0)]
