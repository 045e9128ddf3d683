"""The disk quota. Docker has one only on a few file systems, and never for volumes.

Measuring is slow, so a thread follows the free space of the engine's disk, which is not, and
measures only when that has moved by enough to matter. Most runs are never measured.
"""

import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from docker.errors import DockerException

from .engine import engine

_LOOK_SECONDS = 0.2
# Where the engine's disk can't be seen, as under Docker Desktop, it is taken to fill this fast.
_BYTES_A_SECOND = 2**29
# A file that was deleted while open is in no folder, and still takes its space.
_DELETED_FILES = (
    "find /proc/[0-9]*/fd -lname '/* (deleted)' ! -lname '/memfd:*' ! -lname '/dev/*'"
    " -exec stat -Lc '%d:%i %s' {} + 2>/dev/null"
)


class DiskWatch:
    """Calls `on_over` when the files pass the quota, and `on_ignored` if they go on growing."""

    def __init__(
        self,
        quota_bytes: int,
        measure: Callable[[], int],
        *,
        on_over: Callable[[], None],
        on_under: Callable[[], None],
        on_ignored: Callable[[], None],
    ) -> None:
        self._quota, self._measure = quota_bytes, measure
        self._on_over, self._on_under, self._on_ignored = on_over, on_under, on_ignored
        self._used, self._limit = 0, quota_bytes
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Returns once nothing is being measured."""
        self._stopped.set()
        if self._thread.is_alive():
            self._thread.join()

    def _watch(self) -> None:
        moved = 0
        for change in self._changes():
            moved += change
            # Others write to this disk too, so a sandbox at its limit isn't measured for each byte.
            if moved >= max(self._limit - self._used, self._quota // 50):
                with suppress(DockerException, OSError):  # The next change tries again.
                    self._judge()
                    moved = 0

    def _changes(self) -> Iterator[int]:
        root = engine().root_folder
        free = shutil.disk_usage(root).free if root else 0
        while not self._stopped.wait(_LOOK_SECONDS):
            before, free = free, shutil.disk_usage(root).free if root else 0
            yield abs(before - free) if root else int(_BYTES_A_SECOND * _LOOK_SECONDS)

    def _judge(self) -> None:
        self._used = self._measure()
        if self._used > self._limit > self._quota:
            self._on_ignored()
            self._stopped.set()
            return
        if self._used > self._limit:
            self._on_over()
            self._used = self._measure()  # Writing went on until then.
            self._limit = self._used + self._quota // 10
        if self._used <= self._quota < self._limit:
            self._on_under()
        if self._used <= self._quota:
            self._limit = self._quota


def bytes_written(
    containers: list[str], run_aside: Callable[[str, list[dict[str, Any]]], str]
) -> int:
    """By these containers, volumes included. It is measured from outside, where agents have no say.

    `run_aside(script, mounts)` runs a script in a new container, and returns its output.
    """
    api, total = engine().api, 0
    folders: set[tuple[str, str]] = set()
    for container in containers:
        record = api.inspect_container(container)
        folders |= {("volume", m["Name"]) for m in record["Mounts"] if m["Type"] == "volume"}
        if layer := ((record.get("GraphDriver") or {}).get("Data") or {}).get("UpperDir"):
            folders.add(("bind", layer))
        else:  # The engine's own count, which may walk the whole image.
            [listed] = api.containers(all=True, size=True, filters={"id": record["Id"]})
            total += listed.get("SizeRw", 0)
        total += _deleted_bytes(container)
    mounts = [
        {"Type": kind, "Source": source, "Target": f"/measured/{number}", "ReadOnly": True}
        | ({"VolumeOptions": {"NoCopy": True}} if kind == "volume" else {})
        for number, (kind, source) in enumerate(folders)
    ]
    if mounts:
        sizes = run_aside("du -sk /measured 2>/dev/null; :", mounts).split()
        total += 1024 * int(sizes[0]) if sizes else 0
    return total


def _deleted_bytes(container: str) -> int:
    api = engine().api
    command = ["timeout", "-s", "KILL", "10", "/bin/sh", "-c", _DELETED_FILES]
    with suppress(DockerException, ValueError):  # It has stopped, or lacks the programs.
        listing: Any = api.exec_start(api.exec_create(container, command, workdir="/")["Id"])
        sizes = dict(line.split() for line in listing.splitlines())
        return sum(map(int, sizes.values()))
    return 0
