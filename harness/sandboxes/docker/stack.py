"""One run's containers and networks: making them, knowing their state, and removing them."""

import ipaddress
import secrets
import threading
import time
from typing import Any

import anyio
from docker.errors import APIError
from docker.types import IPAMConfig, IPAMPool
from inspect_ai.util import SandboxUnavailableError

from . import labels
from .engine import call, engine
from .plan import Plan

# Docker's own pools hold some thirty networks. This range, set aside for benchmarks, holds 2,048.
_SUBNETS = list(ipaddress.ip_network("198.18.0.0/15").subnets(new_prefix=26))
_RECHECK_SECONDS = 1


class Stack:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.name = f"cairn-{secrets.token_hex(6)}"
        self.containers: dict[str, str] = {}
        """The name of each service's container."""
        self._labels = labels.labels(self.name)
        self._checked = time.monotonic()
        # Removal must wait for a thread that Ctrl-C left creating, and a container that we are
        # restarting must not be taken for lost.
        self._changing = threading.Lock()

    async def create(self) -> None:
        await call(self._create)

    async def remove(self) -> None:
        with anyio.CancelScope(shield=True):
            await call(self._remove)

    async def restart(self, service: str) -> None:
        await self.require_all(now=True)  # A restart would hide that it had been stopped.
        await call(self._restart, service)

    async def state(self, service: str) -> dict[str, Any]:
        record = await call(engine().api.inspect_container, self.containers[service])
        return record["State"] | {"Restarts": record["RestartCount"]}

    async def require_all(self, *, now: bool = False) -> None:
        """Raise if the engine has lost a container. It restarts those that merely crash."""
        if not now and time.monotonic() - self._checked < _RECHECK_SECONDS:
            return
        states = await call(self._states)
        for service, container in self.containers.items():
            state = states.get(container, "gone")
            may_end = state == "exited" and not self.plan.restarts(service)
            if state not in ("running", "restarting") and not may_end:
                raise SandboxUnavailableError(f"The container of service {service!r} is {state}.")
        self._checked = time.monotonic()

    async def failure(self, service: str, what: str) -> SandboxUnavailableError:
        """The error for a service that did not start, with the end of its log."""
        log: Any = await call(engine().api.logs, self.containers[service], tail=5)
        words = log.decode(errors="replace").strip()[-1000:]
        return SandboxUnavailableError(f"Service {service!r} {what}. {words}".strip())

    def _create(self) -> None:
        api, services = engine().api, self.plan.compose.services
        with self._changing:
            for network in {net for service in services for net in self.plan.networks_of(service)}:
                self._create_network(f"{self.name}-{network}")
            for service in services:
                endpoints = [
                    (f"{self.name}-{network}", aliases)
                    for network, aliases in self.plan.networks_of(service).items()
                ]
                # A container is created on one network, and joins the rest.
                first = {network: {"Aliases": aliases} for network, aliases in endpoints[:1]}
                request = self.plan.container(service, self.name, self._labels)
                request["NetworkingConfig"] = {"EndpointsConfig": first}
                container = self.containers[service] = f"{self.name}-{service}"
                api.create_container_from_config(request, container)
                for network, aliases in endpoints[1:]:
                    api.connect_container_to_network(container, network, aliases=aliases)

    def _create_network(self, name: str) -> None:
        for attempts_left in reversed(range(50)):
            pool = IPAMPool(subnet=str(secrets.choice(_SUBNETS)))
            try:
                engine().api.create_network(
                    name,
                    driver="bridge",
                    internal=True,
                    # An internal network still reaches the host, unless the bridge has no address.
                    options={"com.docker.network.bridge.inhibit_ipv4": "true"},
                    ipam=IPAMConfig(pool_configs=[pool]),
                    labels=self._labels,
                )
                return
            except APIError as error:
                if "overlap" not in str(error) or not attempts_left:
                    raise

    def _states(self) -> dict[str, str]:
        filters = {"label": f"{labels.SANDBOX}={self.name}"}
        with self._changing:
            found = engine().api.containers(all=True, filters=filters)
        return {name.lstrip("/"): each["State"] for each in found for name in each["Names"]}

    def _restart(self, service: str) -> None:
        with self._changing:
            engine().api.restart(self.containers[service], timeout=0)

    def _remove(self) -> None:
        with self._changing:
            labels.remove(self.name)
