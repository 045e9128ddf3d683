#!/usr/bin/env bash
# Usage: scripts/get-bubblewrap.sh DIR
#
# Puts `bwrap` in DIR, unless it is there or on PATH already. It comes from the distribution's own
# package, which is unpacked and not installed, so root is not needed.
set -euo pipefail

mkdir -p "${1:?Usage: $0 DIR}"
target=$(cd "$1" && pwd)/bwrap
if command -v bwrap >/dev/null || [ -x "$target" ]; then
    exit 0
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

if command -v apt-get >/dev/null; then
    # Package lists of our own: the system's may be missing, and only root can fetch those.
    mkdir -p lists/partial cache
    apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache"
        -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update 2>update.log || true # One broken source need not stop us.
    "${apt[@]}" download bubblewrap libcap2 || { cat update.log >&2; exit 1; }
    for package in ./*.deb; do dpkg-deb --extract "$package" .; done
elif command -v dnf >/dev/null; then
    dnf --quiet download --arch "$(uname -m)" bubblewrap
    rpm2archive - <./bubblewrap-*.rpm | tar -xz
elif command -v pacman >/dev/null; then
    curl -fsSL -o package.tar.zst "$(pacman -Spdd bubblewrap)"
    tar -xf package.tar.zst
else
    echo "Found no apt-get, dnf or pacman. Install the package bubblewrap yourself." >&2
    exit 1
fi

if usr/bin/bwrap --version >/dev/null 2>&1; then
    install -m 755 usr/bin/bwrap "$target"
else
    # The smallest systems lack libcap, so it goes beside the program.
    install -D -m 755 -t "$target.d" usr/bin/bwrap $(find . -name libcap.so.2)
    printf '#!/bin/sh\nLD_LIBRARY_PATH=%q exec %q --unsetenv LD_LIBRARY_PATH "$@"\n' \
        "$target.d" "$target.d/bwrap" >"$target"
    chmod 755 "$target"
fi
"$target" --version
