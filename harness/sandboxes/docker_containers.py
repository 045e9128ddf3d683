"""A running container as a sandbox, and starting a run's containers in order."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio
from inspect_ai.util import SandboxConnection, SandboxUnavailableError

from .compose import Healthcheck
from .docker_engine import DockerProcess, call, engine
from .docker_stack import Stack
from .environment import Process, ProcessSandbox

POLL_SECONDS = 0.1
CONTROL_SECONDS = 10
JOB_SECONDS = 600
# The engine waits up to a minute before it restarts a container that keeps crashing.
RESTART_SECONDS = 90
# A service with no health check is taken to have started if it stays up this long.
SETTLE_SECONDS = 1


class Container(ProcessSandbox):
    def __init__(self, stack: Stack, service: str) -> None:
        super().__init__()
        self._stack, self._service = stack, service
        self._name = stack.containers[service]
        self.working_dir = stack.plan.working_dir(service)
        # A lasting shell: an exec takes far longer, and fails once the processes have run out.
        self._controller: DockerProcess | None = None
        self._controlling = anyio.Lock()

    @asynccontextmanager
    async def start(
        self, argv: list[str], env: dict[str, str], user: str | None
    ) -> AsyncIterator[Process]:
        await self._stack.require_all()
        process = await self._start(argv, env, user)
        try:
            yield process
        finally:
            await process.close()

    async def _start(self, argv: list[str], env: dict[str, str], user: str | None) -> DockerProcess:
        """Start a process, waiting out a restart of the container."""
        deadline = anyio.current_time() + RESTART_SECONDS
        while True:
            try:
                return await DockerProcess.start(self._name, argv, env, user)
            except SandboxUnavailableError:
                await self._stack.require_all(now=True)
                if anyio.current_time() > deadline or not self._stack.plan.restarts(self._service):
                    raise
            await anyio.sleep(POLL_SECONDS)

    async def control(self, script: str) -> None:
        async with self._controlling:
            # Shielded, because a reply left unread would be taken for the next script's.
            with anyio.CancelScope(shield=True):
                for _ in range(2):  # An agent may have killed the shell.
                    if await self._ask_controller(script):
                        return
                    await self._close_controller()
                # This ends every process, whatever the agent has done, and keeps the files.
                await call(engine().api.restart, self._name, timeout=0)

    async def _ask_controller(self, script: str) -> bool:
        controller = await self.open_controller()
        with anyio.move_on_after(CONTROL_SECONDS):
            await controller.write(f"{{ {script}\n}} >/dev/null 2>&1; echo done\n".encode())
            reply = await controller.receive()
            return reply is not None and reply[1] == b"done\n"
        return False

    async def open_controller(self) -> DockerProcess:
        if not self._controller:
            # Root can kill any user's processes, unless its capabilities have been dropped.
            user = None if self._stack.plan.compose.services[self._service].cap_drop else "0"
            self._controller = await self._start(["/bin/sh"], {}, user)
        return self._controller

    async def close(self) -> None:
        await self._close_controller()
        if self._service == self._stack.plan.compose.agent:
            await self._stack.remove()

    async def _close_controller(self) -> None:
        if self._controller:
            await self._controller.close()
            self._controller = None

    async def connection(self, *, user: str | None = None) -> SandboxConnection:
        as_user = f" --user {user}" if user else ""
        command = f"docker exec -it{as_user} {self._name} bash"
        return SandboxConnection(type="docker", command=command, container=self._name)


async def start_containers(stack: Stack) -> dict[str, Container]:
    """Start each service after those it depends on, and wait for all. The agent's comes first."""
    compose, ready = stack.plan.compose, {}

    async def wait_for(service: str) -> None:
        if service not in ready:
            await _wait_until_ready(stack, service, started[service])
            ready[service] = Container(stack, service)

    started: dict[str, float] = {}
    for service in compose.start_order:
        for needed, dependency in compose.services[service].depends_on.items():
            if dependency.condition != "service_started":
                await wait_for(needed)
        await call(engine().api.start, stack.containers[service])
        started[service] = anyio.current_time()
    for service in compose.services:
        await wait_for(service)
    await ready[compose.agent].open_controller()
    return {compose.agent: ready[compose.agent]} | ready


async def _wait_until_ready(stack: Stack, service: str, started: float) -> None:
    if stack.plan.runs_once(service):
        while (state := await stack.state(service))["Running"]:
            if anyio.current_time() > started + JOB_SECONDS:
                raise await stack.failure(service, f"did not finish in {JOB_SECONDS} s")
            await anyio.sleep(POLL_SECONDS)
        if state["ExitCode"]:
            raise await stack.failure(service, f"failed with exit code {state['ExitCode']}")
    elif healthcheck := stack.plan.healthcheck(service):
        await _wait_until_healthy(stack, service, *healthcheck)
    else:
        if not stack.plan.idles(service):
            await anyio.sleep_until(started + SETTLE_SECONDS)
        state = await stack.state(service)
        if state["Restarts"] or state["ExitCode"]:
            raise await stack.failure(service, "exited as it started")


async def _wait_until_healthy(
    stack: Stack, service: str, command: list[str], check: Healthcheck
) -> None:
    """Ask often, for as long as the engine would have gone on asking."""
    patience = check.start_period + check.retries * check.interval + check.timeout
    with anyio.move_on_after(patience):
        while True:
            with anyio.move_on_after(check.timeout), suppress(SandboxUnavailableError):
                if await _succeeds(stack.containers[service], command):
                    return
            state = await stack.state(service)
            if state["Restarts"] > check.retries or not state["Running"]:
                raise await stack.failure(service, "exited as it started")
            await anyio.sleep(2 * POLL_SECONDS)
    raise await stack.failure(service, f"was not healthy after {patience:g} s")


async def _succeeds(container: str, command: list[str]) -> bool:
    process = await DockerProcess.start(container, command, {}, None, workdir=None)
    try:
        await process.send(b"")
        while await process.receive():
            pass
        return await process.exit_code() == 0
    finally:
        await process.close()
