"""Which process a sandbox belongs to, in words that a label can hold."""

import os
import socket
from pathlib import Path

import psutil


def this_machine() -> str:
    """Where our process ids mean something. Harnesses in containers may share an engine."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()} {namespace.stat().st_ino if namespace.exists() else ''}"


def this_process() -> str:
    """With its start time, since ids are used again."""
    return f"{os.getpid()} {_start_time(psutil.Process())}"


def is_alive(owner: str) -> bool:
    """Whether a process of this machine, named by `this_process`, still runs."""
    pid, started = owner.split()
    try:
        process = psutil.Process(int(pid))
        same = abs(_start_time(process) - float(started)) < 2
        return same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:  # Gone, or another user's and hidden from us.
        return psutil.pid_exists(int(pid))


def _start_time(process: psutil.Process) -> float:
    """Seconds after boot, which stay the same when the clock is set."""
    return round(process.create_time() - psutil.boot_time(), 2)
