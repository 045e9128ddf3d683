"""Inspect's sandbox interface, built on the one thing a provider must do: start a process."""

import errno
import os
from abc import abstractmethod
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import PurePosixPath
from typing import Any, NamedTuple, Protocol

import anyio
from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentLimits,
    SandboxTimeoutError,
    SandboxUnavailableError,
)

STDOUT, STDERR = 1, 2
WORKSPACE = "/workspace"
FILE_SECONDS = 300

# A command tells its process group and then waits for a line, so one that is cancelled while it
# starts either never runs or can be killed.
# It also makes the working directory again, if an agent has removed it.
_LAUNCH = (
    'echo $$; read -r _ || exit; [ -d "$1" ] || mkdir -p "$1"; cd "$2" || exit; shift 2; exec "$@"'
)
_CANNOT_EXECUTE = 126


class Process(Protocol):
    """A running process that leads a process group of its own."""

    async def send(self, stdin: bytes) -> None:
        """Write the whole of its input, then end it."""

    async def receive(self) -> tuple[int, bytes] | None:
        """The next chunk of STDOUT or STDERR, or None once it has ended."""

    async def exit_code(self) -> int: ...


class _Output(NamedTuple):
    code: int
    stdout: bytes
    stderr: bytes


class ProcessSandbox(SandboxEnvironment):
    """A sandbox whose commands are never throttled, and die on a timeout or cancellation."""

    working_dir = WORKSPACE

    @abstractmethod
    def start(
        self, argv: list[str], env: dict[str, str], user: str | None
    ) -> AbstractAsyncContextManager[Process]: ...

    @abstractmethod
    async def control(self, script: str) -> None:
        """Run a `sh` script of built-ins alone, even when the sandbox has no process to spare."""

    @abstractmethod
    async def close(self) -> None:
        """End every process, and remove the sandbox."""

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: Any,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        with anyio.CancelScope(shield=True):
            for environment in environments.values():
                await environment.as_type(ProcessSandbox).close()

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        limits = SandboxEnvironmentLimits
        limit = limits.MAX_EXEC_OUTPUT_SIZE, limits.MAX_EXEC_OUTPUT_SIZE_STR
        code, stdout, stderr = await self._run(cmd, input, limit, timeout, user, cwd, env)
        if code == _CANNOT_EXECUTE and f"{cmd[0]}: Permission denied".encode() in stderr:
            raise PermissionError(errno.EACCES, "Permission denied", cmd[0])
        return ExecResult(code == 0, code, _text(stdout), _text(stderr))

    async def write_file(
        self, file: str, contents: str | bytes, *, user: str | None = None
    ) -> None:
        script = '[ -e "$1" ] || mkdir -p -- "$1" && exec tee -- "$2" >/dev/null'
        command = ["/bin/sh", "-c", script, "sh", str(PurePosixPath(file).parent), file]
        await self._transfer(command, file, contents, user)

    async def read_file(self, file: str, text: bool = True, *, user: str | None = None) -> Any:
        contents = await self._transfer(["cat", "--", file], file, None, user)
        return contents.decode() if text else contents

    async def _transfer(
        self, command: list[str], file: str, contents: str | bytes | None, user: str | None
    ) -> bytes:
        limits = SandboxEnvironmentLimits
        limit = limits.MAX_READ_FILE_SIZE, limits.MAX_READ_FILE_SIZE_STR
        env = {"LC_ALL": "C", "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
        code, stdout, stderr = await self._run(
            command, contents, limit, FILE_SECONDS, user, env=env
        )
        if code:
            reason = _text(stderr).strip().rpartition(": ")[2] or f"Exit code {code}"
            number = next((n for n in errno.errorcode if os.strerror(n) == reason), errno.EIO)
            raise OSError(number, reason, file)  # Python picks the subclass from the number.
        return stdout

    async def _run(
        self,
        command: list[str],
        stdin: str | bytes | None,
        limit: tuple[int, str],
        timeout: float | None,
        user: str | None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
    ) -> _Output:
        folder = str(PurePosixPath(self.working_dir, cwd or ""))
        argv = ["/bin/sh", "-c", _LAUNCH, "sh", self.working_dir, folder, *command]
        if any("\0" in word for word in argv):
            raise ValueError("embedded null byte")
        stdin = stdin.encode() if isinstance(stdin, str) else stdin or b""
        streams = {STDOUT: bytearray(), STDERR: bytearray()}
        group = None
        with anyio.move_on_after(timeout) as deadline:
            async with self.start(argv, env or {}, user) as process:
                try:
                    group = await _read_group(process, streams[STDERR])
                    if await _communicate(process, b"\n" + stdin, streams, limit[0]):
                        code, group = await process.exit_code(), None
                        return _Output(code, bytes(streams[STDOUT]), bytes(streams[STDERR]))
                finally:
                    if group:
                        with anyio.CancelScope(shield=True), suppress(SandboxUnavailableError):
                            await self.control(f"kill -9 -{group}")
        so_far = _text((streams[STDOUT] + streams[STDERR])[: limit[0]])
        if deadline.cancelled_caught:
            raise SandboxTimeoutError(f"Timed out after {timeout} s", so_far, reason="command")
        raise OutputLimitExceededError(limit[1], so_far)


async def _read_group(process: Process, stderr: bytearray) -> int | None:
    """The launcher's first line. Whatever comes in its place says why nothing started."""
    while chunk := await process.receive():
        stream, data = chunk
        if stream == STDOUT and data.strip().isdigit():
            return int(data)
        stderr += data
    return None


async def _communicate(
    process: Process, stdin: bytes, streams: dict[int, bytearray], limit: int
) -> bool:
    """Collect output until the process ends, which is True, or a stream passes the limit."""
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(process.send, stdin)
        while chunk := await process.receive():
            stream, data = chunk
            streams[stream] += data
            if len(streams[stream]) > limit:
                break
        tasks.cancel_scope.cancel()
        return chunk is None
    return False


def _text(data: bytes | bytearray) -> str:
    return data.decode(errors="replace")
