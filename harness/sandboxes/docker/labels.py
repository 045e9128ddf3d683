"""Whose each container, network and volume is, and removing them by that."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
from docker.errors import APIError

from .engine import engine

SANDBOX, MACHINE, PROCESS = "cairn.sandbox", "cairn.machine", "cairn.process"


def labels(sandbox: str) -> dict[str, str]:
    started = _start_time(psutil.Process())
    return {SANDBOX: sandbox, MACHINE: _machine(), PROCESS: f"{os.getpid()} {started}"}


def remove(sandbox: str) -> None:
    """Remove all that one sandbox is made of. What can't be removed now is left for a sweep."""
    api, filters = engine().api, {"label": f"{SANDBOX}={sandbox}"}

    def remove_container(container: dict[str, str]) -> None:
        with suppress(APIError):
            api.remove_container(container["Id"], force=True, v=True)

    with ThreadPoolExecutor() as threads:
        list(threads.map(remove_container, api.containers(all=True, filters=filters)))
    for network in api.networks(filters=filters):
        with suppress(APIError):
            api.remove_network(network["Id"])
    for volume in api.volumes(filters=filters)["Volumes"] or []:
        with suppress(APIError):
            api.remove_volume(volume["Name"])


def sweep() -> None:
    """Remove the sandboxes of harnesses that have died. Those of living ones are left alone."""
    api, filters = engine().api, {"label": f"{MACHINE}={_machine()}"}
    things = api.containers(all=True, filters=filters) + api.networks(filters=filters)
    things += api.volumes(filters=filters)["Volumes"] or []
    owners = {thing["Labels"][SANDBOX]: thing["Labels"][PROCESS] for thing in things}
    for sandbox, owner in owners.items():
        if not _is_alive(owner):
            remove(sandbox)


def _machine() -> str:
    """Where our process ids mean something. Harnesses in containers may share an engine."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()} {namespace.stat().st_ino if namespace.exists() else ''}"


def _start_time(process: psutil.Process) -> float:
    """Seconds after boot, which stay the same when the clock is set."""
    return round(process.create_time() - psutil.boot_time(), 2)


def _is_alive(owner: str) -> bool:
    pid, started = owner.split()
    try:
        process = psutil.Process(int(pid))
        same = abs(_start_time(process) - float(started)) < 2
        return same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:  # Gone, or another user's and hidden from us.
        return psutil.pid_exists(int(pid))
