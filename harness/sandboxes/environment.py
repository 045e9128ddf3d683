"""Inspect's sandbox interface, built on the one thing a provider must do: start a process."""

import errno
import os
import shlex
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

import anyio
from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentLimits,
    SandboxTimeoutError,
    SandboxUnavailableError,
)

from .process import CANNOT_START, KILLED, STDERR, STDOUT, LastingShell, Process, result

WORKSPACE = "/workspace"
FILE_SECONDS = 300
CONTROL_SECONDS = 10


class ProcessSandbox(SandboxEnvironment):
    """A sandbox whose commands are never throttled, and die on a timeout or cancellation."""

    working_dir = WORKSPACE
    control_user: str | None = None

    def __init__(self) -> None:
        super().__init__()
        self._idle_shells: list[LastingShell] = []
        self._controller: LastingShell | None = None
        self._controlling = anyio.Lock()

    @abstractmethod
    async def start(self, argv: Sequence[str], env: dict[str, str], user: str | None) -> Process:
        """Start a process, or raise SandboxUnavailableError."""

    @abstractmethod
    async def kill_everything(self) -> None:
        """The last resort, for a sandbox too choked to run a script. Files stay."""

    @abstractmethod
    async def remove(self) -> None:
        """End every process, and remove the sandbox."""

    async def require_services(self) -> None:
        """Raise SandboxUnavailableError if something that the task needs has been lost."""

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
                sandbox = environment.as_type(ProcessSandbox)
                for shell in filter(None, [*sandbox._idle_shells, sandbox._controller]):
                    await shell.process.close()
                await sandbox.remove()

    async def run_script(self, script: str, cwd: str | None) -> ExecResult[str]:
        """Run a script in a shell that is kept for the next. Its children are the caller's care."""
        await self.require_services()
        while True:
            is_new = not self._idle_shells
            shell = await self._new_shell(None) if is_new else self._idle_shells.pop()
            try:
                outcome = await shell.run(f"{self._enter(cwd)} 2>&1 && {script}")
            finally:
                if shell.idle:
                    self._idle_shells.append(shell)
                else:
                    await self._discard(shell.process, shell.pid)
            if shell.began or is_new:  # Else an agent had killed the idle shell.
                return outcome

    async def control(self, script: str) -> ExecResult[str] | None:
        """Run a script of built-ins, in a shell kept apart so that it needs no new process."""
        async with self._controlling:
            with anyio.move_on_after(CONTROL_SECONDS, shield=True):
                for _ in range(2):  # An agent may have killed the shell.
                    shell = self._controller or await self._new_shell(self.control_user)
                    try:
                        outcome = await shell.run(script)
                    finally:
                        self._controller = shell if shell.idle else None
                        if not shell.idle:
                            await shell.process.close()
                    if shell.idle:
                        return outcome
            await self.kill_everything()
            return None

    async def _new_shell(self, user: str | None) -> LastingShell:
        return LastingShell(await self.start(LastingShell.ARGV, {}, user))

    async def _discard(self, process: Process, group: int | None) -> None:
        with anyio.CancelScope(shield=True):
            await process.close()
            if group:
                await self.control(f"kill -9 -{group}")

    def _enter(self, cwd: str | None) -> str:
        """A `cd`, which first makes the working directory again if an agent has removed it."""
        home = shlex.quote(self.working_dir)
        folder = shlex.quote(str(PurePosixPath(self.working_dir, cwd or "")))
        return f"[ -d {home} ] || mkdir -p {home}; cd {folder}"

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
        outcome = result(*await self._run(cmd, input, limit, timeout, user, cwd, env))
        if outcome.returncode == CANNOT_START and f"{cmd[0]}: Permission denied" in outcome.stderr:
            raise PermissionError(errno.EACCES, "Permission denied", cmd[0])
        return outcome

    async def write_file(
        self, file: str, contents: str | bytes, *, user: str | None = None
    ) -> None:
        script = '[ -e "$1" ] || mkdir -p -- "$1" && exec tee -- "$2" >/dev/null'
        command = ["/bin/sh", "-c", script, "sh", str(PurePosixPath(file).parent), file]
        await self._transfer(command, file, contents, user)

    async def read_file(self, file: str, text: bool = True, *, user: str | None = None) -> Any:
        contents = await self._transfer(["cat", "--", file], file, None, user)
        return contents.decode() if text else bytes(contents)

    async def _transfer(
        self, command: list[str], file: str, contents: str | bytes | None, user: str | None
    ) -> bytearray:
        limits = SandboxEnvironmentLimits
        limit = limits.MAX_READ_FILE_SIZE, limits.MAX_READ_FILE_SIZE_STR
        env = {"LC_ALL": "C", "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
        code, stdout, stderr = await self._run(
            command, contents, limit, FILE_SECONDS, user, env=env
        )
        if code:
            reason = stderr.decode(errors="replace").strip().rpartition(": ")[2]
            number = next((n for n in errno.errorcode if os.strerror(n) == reason), errno.EIO)
            # Python picks the subclass, such as FileNotFoundError, from the number.
            raise OSError(number, reason or f"Exit code {code}", file)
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
    ) -> tuple[int, bytearray, bytearray]:
        # The launcher tells its process group and then waits for a line, so a command that is
        # cancelled while it starts either never runs or can be killed.
        launcher = f'echo $$; read -r _ || exit; {self._enter(cwd)} && exec "$@"'
        argv = ["/bin/sh", "-c", launcher, "sh", *command]
        if any("\0" in word for word in argv):
            raise ValueError("embedded null byte")
        stdin = stdin.encode() if isinstance(stdin, str) else stdin or b""
        streams = {STDOUT: bytearray(), STDERR: bytearray()}
        group = None
        await self.require_services()
        with anyio.move_on_after(timeout) as deadline:
            process = await self.start(argv, env or {}, user)
            try:
                group = await _read_group(process, streams[STDERR])
                if await _communicate(process, b"\n" + stdin, streams, limit[0]):
                    code, group = await process.exit_code(), None
                    if code == KILLED:
                        await self.control(":")  # This raises if the whole sandbox has died.
                    return code, streams[STDOUT], streams[STDERR]
            finally:
                with suppress(SandboxUnavailableError):
                    await self._discard(process, group)
        so_far = (streams[STDOUT] + streams[STDERR])[: limit[0]].decode(errors="replace")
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
