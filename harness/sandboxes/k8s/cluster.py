"""Whether the cluster can be reached, and whether it would enforce our network policies.

Kubernetes stores a policy without complaint when nothing is there to enforce it.
"""

import os
import shutil
from collections.abc import Callable
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any, TypeVar

import anyio
from inspect_ai.util import SandboxUnavailableError

from ...errors import Refusal
from ...inspect_compat.k8s import k8s_connection
from .policies import DENY_ALL

T = TypeVar("T")

PATIENCE: dict[str, Any] = {"_request_timeout": 20}
_NO_CILIUM = "Agents would have an open network, so cairn needs a cluster that runs Cilium."
_CILIUM_OFF = {
    "enable-policy": "never",
    "policy-audit-mode": "true",
    "enable-k8s-networkpolicy": "false",
    "enable-cilium-network-policy": "false",
}
# By default four commands a core run at once, and eight releases. That would slow only the arm
# with more slots, and could queue a kill behind the commands that it is to end.
_THROTTLES = ("INSPECT_MAX_POD_OPS", "INSPECT_MAX_HELM_INSTALL", "INSPECT_MAX_HELM_UNINSTALL")


def package() -> ModuleType:
    """`inspect-k8s-sandbox`, with its throttles lifted."""
    os.environ.update(dict.fromkeys(_THROTTLES, "100000"))
    try:
        return import_module("k8s_sandbox")
    except ModuleNotFoundError:
        raise Refusal(
            "The k8s sandbox needs an extra. Install it with: pip install 'cairn-eval[k8s]'"
        ) from None


async def check() -> None:
    """Refuse unless sandboxes would be isolated here. It changes nothing."""
    package()
    if not shutil.which("helm"):  # The package's own check fails on conda-forge's version string.
        raise Refusal("The k8s sandbox needs `helm`, 3.13 or later. Install it, or correct $PATH.")
    if os.environ.get("INSPECT_SANDBOX_VALUES"):
        raise Refusal("$INSPECT_SANDBOX_VALUES could undo the isolation and the quota. Unset it.")
    await ask(_require_cilium)


async def secure() -> str:
    """Check the cluster, and cut off every sandbox pod to come. Returns the namespace."""
    await check()
    return await ask(_deny_all)


async def require_policed(pods: list[str]) -> None:
    """Cilium may be installed and yet not run the network of the node that a pod is on."""
    for pause in (0, 1, 4):  # It may record a pod a moment after the pod is ready.
        await anyio.sleep(pause)
        pods = [pod for pod in pods if not await ask(partial(_has_endpoint, pod))]
        if not pods:
            return
    raise Refusal(f"The pod {pods[0]} has no CiliumEndpoint. {_NO_CILIUM}")


def _has_endpoint(pod: str, core: Any, namespace: str) -> bool:
    from kubernetes.client import CustomObjectsApi

    named = f"metadata.name={pod}"
    found: Any = CustomObjectsApi(core.api_client).list_namespaced_custom_object(
        "cilium.io", "v2", namespace, "ciliumendpoints", field_selector=named, **PATIENCE
    )
    return bool(found["items"])


def _require_cilium(core: Any, _: str) -> None:
    from kubernetes.client import ApiException

    home = os.environ.get("CAIRN_CILIUM_NAMESPACE", "kube-system")
    try:
        settings = core.read_namespaced_config_map("cilium-config", home, **PATIENCE).data or {}
    except ApiException as error:
        if error.status == 404:
            raise Refusal(
                f"There is no cilium-config in {home}. {_NO_CILIUM} "
                "If it is in another namespace, set $CAIRN_CILIUM_NAMESPACE."
            ) from None
        raise
    for key, off in _CILIUM_OFF.items():
        if settings.get(key, "").lower() == off:
            raise Refusal(f"Cilium has {key}={off}, so it would not isolate agents. Change that.")


def _deny_all(core: Any, namespace: str) -> str:
    from kubernetes.client import ApiException, NetworkingV1Api

    api, name = NetworkingV1Api(core.api_client), DENY_ALL["metadata"]["name"]
    try:
        api.create_namespaced_network_policy(namespace, DENY_ALL, **PATIENCE)
    except ApiException as error:
        if error.status != 409:
            raise
        api.replace_namespaced_network_policy(name, namespace, DENY_ALL, **PATIENCE)
    return namespace


async def ask(request: Callable[[Any, str], T]) -> T:
    """Call `request(core_api, namespace)` in a thread."""
    from kubernetes.client import ApiException
    from kubernetes.config import ConfigException
    from urllib3.exceptions import HTTPError

    try:
        return await anyio.to_thread.run_sync(lambda: request(*k8s_connection()))
    except ConfigException:
        raise Refusal("Found no Kubernetes cluster. Set $KUBECONFIG to its kubeconfig.") from None
    except ApiException as error:
        if error.status in (401, 403):
            raise Refusal(
                f"Kubernetes refused us: {error.body}".strip()
                + "\nCheck your login, and give it the rights in examples/k8s/account.yaml."
            ) from None
        raise SandboxUnavailableError(f"Kubernetes: {error.reason}: {error.body}") from error
    except HTTPError as error:
        raise SandboxUnavailableError(f"Cannot reach the Kubernetes cluster: {error}") from error
