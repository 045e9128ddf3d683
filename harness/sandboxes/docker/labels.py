"""Whose each container, network and volume is, and removing them by that."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from docker.errors import APIError

from ..owners import is_alive, this_machine, this_process
from .engine import engine

SANDBOX, MACHINE, PROCESS = "cairn.sandbox", "cairn.machine", "cairn.process"


def labels(sandbox: str) -> dict[str, str]:
    return {SANDBOX: sandbox, MACHINE: this_machine(), PROCESS: this_process()}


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


def sweep() -> bool:
    """Remove the sandboxes of processes that have died, and say whether there were any."""
    api, filters = engine().api, {"label": f"{MACHINE}={this_machine()}"}
    things = api.containers(all=True, filters=filters) + api.networks(filters=filters)
    things += api.volumes(filters=filters)["Volumes"] or []
    owners = {thing["Labels"][SANDBOX]: thing["Labels"][PROCESS] for thing in things}
    abandoned = [sandbox for sandbox, owner in owners.items() if not is_alive(owner)]
    with ThreadPoolExecutor() as threads:
        list(threads.map(remove, abandoned))
    return bool(abandoned)
