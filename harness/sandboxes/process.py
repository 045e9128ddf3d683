"""A process in a sandbox, and a shell that stays to run one script after another."""

import re
import secrets
import shlex
from typing import Protocol

import anyio
from inspect_ai.util import ExecResult

STDOUT, STDERR = 1, 2
CANNOT_START, NOT_FOUND, KILLED = 126, 127, 137
CANNOT_FORK = re.compile(b"fork: .*Resource temporarily unavailable|OCI runtime exec failed")

_MAX_OUTPUT_BYTES = 2**26


class Process(Protocol):
    """A running process that leads a process group of its own."""

    async def write(self, data: bytes) -> None:
        """Give it input, which it need not read."""
        ...

    async def end_input(self) -> None: ...

    async def receive(self) -> tuple[int, bytes] | None:
        """The next chunk of STDOUT or STDERR, or None once it has ended."""
        ...

    async def exit_code(self) -> int: ...

    async def close(self) -> None:
        """Let go of it. This does not kill it."""
        ...


class LastingShell:
    """Starting a process in a container takes some twenty times as long as a fork inside it."""

    ARGV = ("/bin/sh", "-c", "command -v bash >/dev/null && exec bash; exec sh")

    def __init__(self, process: Process) -> None:
        self.process = process
        self.pid: int | None = None
        self.began = False
        """Whether the last script began. If not, the shell was dead already."""
        self.idle = False
        """Whether the last script was seen to its end, so that another may follow."""

    async def run(self, script: str) -> ExecResult[str]:
        self.began = self.idle = False
        mark = secrets.token_hex(8)
        line = f'echo {mark} $$; eval {shlex.quote(script)} </dev/null; echo " {mark} $?"\n'
        await self.process.write(line.encode(errors="replace"))
        marked = re.compile(rf" ?{mark} (\d+)\n".encode())
        streams = {STDOUT: bytearray(), STDERR: bytearray()}
        stdout, stderr = streams.values()
        while chunk := await self.process.receive():
            streams[chunk[0]] += chunk[1]
            if not self.began and (begin := marked.search(stdout)):
                self.began, self.pid = True, int(begin[1])
                del stdout[: begin.end()]
            if self.began and (end := marked.search(stdout, len(stdout) - 32)):
                self.idle = True
                return result(int(end[1]), stdout[: end.start()], stderr)
            # bash would go on trying to fork, long after its caller had given up.
            if CANNOT_FORK.search(stderr) or len(stdout) + len(stderr) > _MAX_OUTPUT_BYTES:
                break
        if self.began:
            return result(KILLED, stdout, stderr)
        return result(CANNOT_START, b"", stdout + stderr)


def result(code: int, stdout: bytes | bytearray, stderr: bytes | bytearray) -> ExecResult[str]:
    return ExecResult(
        code == 0, code, stdout.decode(errors="replace"), stderr.decode(errors="replace")
    )


async def read_group(process: Process, stderr: bytearray) -> int | None:
    """The launcher's first line. Whatever comes in its place says why nothing started."""
    while chunk := await process.receive():
        stream, data = chunk
        if stream == STDOUT and data.strip().isdigit():
            return int(data)
        stderr += data
    return None


async def communicate(
    process: Process, stdin: bytes, streams: dict[int, bytearray], limit: int
) -> bool:
    """Collect output until the process ends, which is True, or a stream passes the limit."""

    async def feed() -> None:
        await process.write(stdin)
        await process.end_input()

    ended = False
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(feed)
        while not ended and max(map(len, streams.values())) <= limit:
            if chunk := await process.receive():
                streams[chunk[0]] += chunk[1]
            ended = not chunk
        tasks.cancel_scope.cancel()
    return ended
