"""What the cluster's records say of our pods: their images, their owners, and why one died."""

import uuid
from functools import partial
from pathlib import Path
from typing import Any

import anyio

from .. import owners
from .cluster import PATIENCE, ask
from .policies import SANDBOX_LABEL

_MACHINE, _PROCESS = "cairn/machine", "cairn/process"
# A container whose node restarted ends for the reason `Unknown`.
_ENDED_FROM_INSIDE = ("OOMKilled", "Error", "Completed")


def ownership() -> dict[str, str]:
    """The annotations that say whose a release is."""
    return {_MACHINE: _machine(), _PROCESS: owners.this_process()}


async def sweep() -> bool:
    """Uninstall the releases of this machine's dead processes. Say whether any went."""
    namespace, releases = await ask(_abandoned_releases)
    if not releases:
        return False
    command = ["helm", "uninstall", "--ignore-not-found", f"--namespace={namespace}", *releases]
    return (await anyio.run_process(command, check=False)).returncode == 0


async def container_status(pod: str) -> Any:
    """That of the pod's own container, and not its DNS sidecar's. None if the pod is going."""
    return await ask(partial(_container_status, pod))


async def agents_damage(pod: str, restarts_before: int) -> str | None:
    """How the agents ended the pod's container, if it was they."""
    if await ask(partial(_was_evicted_for_its_files, pod)):
        return "files passed the disk quota"
    if status := await container_status(pod):
        has_restarted = status.restart_count > restarts_before
        is_down = status.state.waiting is not None
        ended = status.state.terminated or (
            status.last_state.terminated if has_restarted or is_down else None
        )
        if ended and ended.reason in _ENDED_FROM_INSIDE:
            return f"its container ended ({ended.reason}), and its files are gone"
    return None


def _container_status(name: str, core: Any, namespace: str) -> Any:
    named = f"metadata.name={name}"
    for pod in core.list_namespaced_pod(namespace, field_selector=named, **PATIENCE).items:
        # The cluster ends the containers of a pod that it deletes or evicts for the same reasons.
        is_disrupted = any(each.type == "DisruptionTarget" for each in pod.status.conditions or [])
        if pod.metadata.deletion_timestamp or is_disrupted or pod.status.phase != "Running":
            return None
        for status in pod.status.container_statuses or []:
            if status.name == pod.spec.containers[0].name:
                return status
    return None


def _was_evicted_for_its_files(pod: str, core: Any, namespace: str) -> bool:
    """For its own limit. A node that is short of space says that it "was low on" it."""
    about = f"involvedObject.name={pod},reason=Evicted"
    events = core.list_namespaced_event(namespace, field_selector=about, **PATIENCE).items
    return any("exceed" in event.message and "was low on" not in event.message for event in events)


def _abandoned_releases(core: Any, namespace: str) -> tuple[str, list[str]]:
    from kubernetes.client import AppsV1Api

    found: Any = AppsV1Api(core.api_client).list_namespaced_stateful_set(
        namespace, label_selector=SANDBOX_LABEL, **PATIENCE
    )
    releases = {
        notes["meta.helm.sh/release-name"]
        for notes in (each.metadata.annotations or {} for each in found.items)
        if notes.get(_MACHINE) == _machine() and not owners.is_alive(notes[_PROCESS])
    }
    return namespace, sorted(releases)


def _machine() -> str:
    """Machines that share a cluster may share a host name too."""
    boot = Path("/proc/sys/kernel/random/boot_id")
    return (
        f"{owners.this_machine()} {boot.read_text().strip() if boot.exists() else uuid.getnode()}"
    )
