"""The network policies: a pod reaches, and can look up, only its own run's services.

They replace the chart's, which let a pod look up any service in the namespace.
"""

from typing import Any

SANDBOX_LABEL = "cairn/sandbox"

# It outlives every release. Helm makes a release's policies after its pods, and removes them
# while its pods may still be running.
DENY_ALL: Any = {
    "apiVersion": "networking.k8s.io/v1",
    "kind": "NetworkPolicy",
    "metadata": {"name": "cairn-deny-all"},
    "spec": {
        "podSelector": {"matchExpressions": [{"key": SANDBOX_LABEL, "operator": "Exists"}]},
        "policyTypes": ["Ingress", "Egress"],
    },
}

_CLUSTER_DNS = [
    {"matchLabels": {"io.kubernetes.pod.namespace": "kube-system", "k8s-app": app}}
    for app in ("kube-dns", "node-local-dns")
]
_OUTSIDE = ["world", "host", "remote-node", "kube-apiserver"]


def policy(sandbox: str, namespace: str, pod: str, peers: list[str]) -> dict[str, Any]:
    """What one pod may do. In Cilium a denial beats whatever another policy allows."""

    def selector(name: str) -> dict[str, Any]:
        return {"matchLabels": {SANDBOX_LABEL: sandbox, "inspect/service": name}}

    rules: dict[str, Any] = {"egressDeny": [{"toEntities": _OUTSIDE if peers else ["all"]}]}
    if peers:
        names = [{"matchName": f"{sandbox}-{peer}.{namespace}.svc.cluster.local"} for peer in peers]
        lookups = {"ports": [{"port": "53", "protocol": "ANY"}], "rules": {"dns": names}}
        rules["ingress"] = [{"fromEndpoints": [selector(peer) for peer in peers]}]
        rules["egress"] = [
            {"toEndpoints": [selector(peer) for peer in peers]},
            {"toEndpoints": _CLUSTER_DNS, "toPorts": [lookups]},
        ]
    return {
        "apiVersion": "cilium.io/v2",
        "kind": "CiliumNetworkPolicy",
        "metadata": {"name": f"{sandbox}-{pod}"},
        "spec": {"endpointSelector": selector(pod), **rules},
    }
