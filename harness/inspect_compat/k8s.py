"""The private parts of `inspect-k8s-sandbox`, which is imported only when it is used."""

from importlib import import_module
from typing import Any


def k8s_connection() -> tuple[Any, str]:
    """The calling thread's `CoreV1Api` and the namespace, as `inspect-k8s-sandbox` finds them."""
    module = import_module("k8s_sandbox._kubernetes_api")
    return module.k8s_client(None), module.get_default_namespace(None)


def track_k8s_releases() -> None:
    """Start the list of Helm releases in this context, so that its child tasks share it."""
    import_module("k8s_sandbox._manager").HelmReleaseManager.get_instance()
