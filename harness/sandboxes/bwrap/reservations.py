"""Cores and user ids that no other sandbox on the machine has, whichever process made it.

A reservation is a name in the kernel's abstract socket space, so it ends with its process.
"""

import errno
import itertools
import os
import socket
from contextlib import ExitStack

# A range that neither distributions nor systemd give to anyone.
_SPARE_USERS = range(60578, 61184)


class _SharedCores:
    def __init__(self) -> None:
        self.cores: list[int] = []
        self.holders, self.reserved = 0, ExitStack()

    def release(self) -> None:
        self.holders -= 1
        if not self.holders:
            self.reserved.close()


_shared = _SharedCores()


def reserve_cores(count: int, held: ExitStack) -> list[int]:
    """Idle cores first, then those with one sandbox, and so on."""
    allowed = sorted(os.sched_getaffinity(0))
    cores: list[int] = []
    for sharers, core in ((n, core) for n in itertools.count() for core in allowed):
        if core not in cores and _reserve(f"core-{core}-{sharers}", held):
            cores.append(core)
        if len(cores) == min(count, len(allowed)):
            break
    return cores


def shared_cores(count: int, held: ExitStack) -> list[int]:
    """The same cores for all who ask in this process, which makes one run at a time."""
    if not _shared.holders:
        _shared.cores = reserve_cores(count, _shared.reserved)
    _shared.holders += 1
    held.callback(_shared.release)
    return _shared.cores


def reserve_user(held: ExitStack) -> int:
    """The kernel counts processes by user, so sandboxes that shared one would share a quota."""
    users = ((n, user) for n in itertools.count() for user in _SPARE_USERS)
    return next(user for sharers, user in users if _reserve(f"user-{user}-{sharers}", held))


def _reserve(name: str, held: ExitStack) -> bool:
    holder = socket.socket(socket.AF_UNIX)
    try:
        holder.bind(f"\0cairn-{name}")
    except OSError as error:
        holder.close()
        if error.errno == errno.EADDRINUSE:
            return False
        raise
    held.enter_context(holder)
    return True
