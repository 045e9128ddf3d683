#!/usr/bin/env bash
# Usage: scripts/get-kubernetes.sh DIR
#
# Puts helm, kubectl, etcd and the Kubernetes servers in DIR/bin, from conda-forge, for the tests.
# It does nothing if all are there or on PATH already.
set -euo pipefail

target=${1:?Usage: $0 DIR}
missing=()
for program in helm kubectl etcd kube-apiserver kube-controller-manager; do
    PATH=$target/bin:$PATH command -v $program >/dev/null || missing+=($program)
done
[ ${#missing[@]} -gt 0 ] || exit 0

if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "The Kubernetes tests need ${missing[*]}. Put those on PATH," \
        "or install micromamba, mamba or conda and they will be fetched." >&2
    exit 1
fi
"$installer" create --yes --quiet --prefix "$target" --override-channels --channel conda-forge \
    etcd kubernetes-helm kubernetes-client=1.34 kubernetes-server=1.34
