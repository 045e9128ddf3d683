"""The `cairn-k8s` provider: `inspect-k8s-sandbox` runs the pods, on terms that we set.

That package is an extra and slow to import, so it is imported where it is used.
"""

import asyncio
import re
import secrets
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import anyio
import yaml
from inspect_ai.util import (
    ExecResult,
    SandboxConnection,
    SandboxEnvironment,
    SandboxEnvironmentSpec,
    SandboxUnavailableError,
    sandboxenv,
)
from pydantic import BaseModel

from ...errors import Refusal
from ...inspect_compat.k8s import track_k8s_releases
from ..configs import DockerConfig
from ..installer import Progress, to_stderr
from ..isolated import Damage, IsolatedSandbox
from ..quota import Quota
from . import cluster, pods

T = TypeVar("T")

NAME = "cairn-k8s"

# A pod that lacks any of these would fail every command, or leave killed ones running.
_LACKS = """for name in base64 bash cat head sed sync tail timeout; do
  command -v $name >/dev/null || echo $name
done
cat /proc/self/limits >/dev/null || echo /proc/self/limits"""
_NO_SHELL = re.compile(r'exec: \\?"/bin/sh\\?": ')


@sandboxenv(name=NAME)
class Provider(IsolatedSandbox):
    """One service's pod."""

    def __init__(self, pod: SandboxEnvironment, name: str, quota: Quota) -> None:
        super().__init__(quota, {}, Damage())
        self._pod, self._name = pod, name
        self._loss: str | None = None
        self._restarts_at_start: int | None = None
        """None until it is handed over, before which no damage is an agent's."""

    @classmethod
    async def task_init(cls, task_name: str, config: Any) -> None:
        await prepare(config, to_stderr)

    @classmethod
    async def sample_init(
        cls, task_name: str, config: Any, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        from .images import images_of
        from .values import Chart

        chart = Chart.of(DockerConfig.of(config), metadata)
        namespace = await cluster.secure()
        name = f"cairn-{secrets.token_hex(6)}"
        images = await images_of(chart, to_stderr)
        installed = await _install(chart.values(name, namespace, images))
        services = {
            service: cls(installed[pod], f"{name}-{pod}-0", chart.blueprint.quota)
            for service, pod in chart.pods.items()
        }
        try:
            await cluster.require_policed([each._name for each in services.values()])
            lacks = await services[chart.blueprint.compose.agent].exec(["sh", "-c", _LACKS])
            if names := lacks.stdout.split():
                raise SandboxUnavailableError(f"The agent's pod must have {', '.join(names)}.")
            for service, each in services.items():
                status = await pods.container_status(each._name)
                images[service] = (status and status.image_id) or images[service]
                each.images, each._restarts_at_start = images, status.restart_count if status else 0
        except BaseException:
            await _uninstall(installed["default"])
            raise
        return dict(services)

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: Any,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        await _uninstall(next(iter(environments.values())).as_type(cls)._pod)

    @classmethod
    def config_deserialize(cls, config: dict[str, Any]) -> BaseModel:
        return DockerConfig(**config)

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
        try:
            return await self._ask(lambda: self._pod.exec(cmd, input, cwd, env, user, timeout))
        except SandboxUnavailableError:
            if not self.damage.wreck:
                raise
            return self.damage.failed_command()

    async def write_file(self, file: str, contents: str | bytes, **options: Any) -> None:
        await self._transfer(file, lambda: self._pod.write_file(file, contents, **options))

    async def read_file(self, file: str, text: Any = True, **options: Any) -> Any:
        return await self._transfer(file, lambda: self._pod.read_file(file, text, **options))

    async def connection(self, *, user: str | None = None) -> SandboxConnection:
        return await self._pod.connection(user=user)

    async def _ask(self, request: Callable[[], Awaitable[T]]) -> T:
        """A pod that has restarted is without its files, so it stays lost for every session."""
        package = cluster.package()
        if self._loss:
            raise SandboxUnavailableError(self._loss)
        try:
            return await request()
        except package.K8sError as error:
            cause = error.__cause__
            reason = f"Kubernetes: {cause}"
            if self._restarts_at_start is not None:
                no_shell = "its shell no longer works" if _NO_SHELL.search(str(cause)) else None
                wreck = no_shell or await pods.agents_damage(self._name, self._restarts_at_start)
                self.damage.wreck = self.damage.wreck or wreck
            is_gone = isinstance(cause, package.PodReplacedError | package.ContainerRestartedError)
            if is_gone or self.damage.wreck:
                self._loss = reason
            raise SandboxUnavailableError(reason) from error

    async def _transfer(self, file: str, request: Callable[[], Awaitable[T]]) -> T:
        try:
            return await self._ask(request)
        except SandboxUnavailableError as error:
            await self.exec(["true"])  # If the pod answers, it was the file: a full disk, say.
            raise (
                self.damage.missing_file(file) if self.damage.wreck else OSError(str(error))
            ) from error


async def _install(values: dict[str, Any]) -> dict[str, SandboxEnvironment]:
    package = cluster.package()
    track_k8s_releases()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "values.yaml")
        file.write_text(yaml.safe_dump(values))
        config = package.K8sSandboxEnvironmentConfig(
            values=file, restarted_container_behavior="raise"
        )
        # The package removes a cancelled release itself, but anyio would cancel that too.
        install = asyncio.create_task(
            package.K8sSandboxEnvironment.sample_init("cairn", config, {})
        )
        try:
            return await asyncio.shield(install)
        except asyncio.CancelledError:
            install.cancel()
            with anyio.CancelScope(shield=True), suppress(asyncio.CancelledError, RuntimeError):
                await _uninstall((await install)["default"])
            raise
        except RuntimeError as error:
            raise SandboxUnavailableError(f"Kubernetes: {error}") from error


async def _uninstall(pod: SandboxEnvironment) -> None:
    with anyio.CancelScope(shield=True):
        await pod.sample_cleanup("cairn", None, {"default": pod}, interrupted=False)


def adopt(spec: SandboxEnvironmentSpec, quota: Quota) -> SandboxEnvironmentSpec:
    """The Kubernetes sandbox that stands in for `spec`."""
    if spec.type == "k8s" and spec.config and "compose" not in Path(str(spec.config)).name:
        raise Refusal(
            "cairn can't isolate a task's own Helm chart or values. Give it a compose file."
        )
    config = DockerConfig.of(spec.config)
    return SandboxEnvironmentSpec(NAME, config.model_copy(update={"quota": quota}))


async def prepare(config: Any, progress: Progress) -> None:
    """Check the cluster, sweep up after killed harnesses, and build and push the images."""
    from ..compose_files import NeedsMetadata
    from .images import images_of
    from .values import Chart

    try:
        await cluster.secure()
        await sweep()
        with suppress(NeedsMetadata):  # Then each sample does it as it starts, before its clock.
            await images_of(Chart.of(DockerConfig.of(config), {}), progress)
    except SandboxUnavailableError as error:
        raise Refusal(str(error)) from None


async def sweep() -> bool:
    cluster.package()
    return await pods.sweep()


async def check() -> None:
    try:
        await cluster.check()
    except SandboxUnavailableError as error:
        raise Refusal(str(error)) from None
