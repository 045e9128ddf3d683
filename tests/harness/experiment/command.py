"""`cairn run` in a process of its own, for tests that stop or kill it."""

import multiprocessing
import os
import time
from contextlib import contextmanager, suppress

import psutil

from cairn_eval.cli.main import main

# A forked process has its server's environment, which may be older than ours.
_SCRIPT = """
import os
import sys
os.environ.update(env)
if output:
    os.dup2(os.open(output, os.O_WRONLY | os.O_NOCTTY), 1)
    sys.stdout = open(1, "w", closefd=False)
raise SystemExit(main(command))
"""


@contextmanager
def started(*arguments, output=None):
    """It is forked from a process that has done the imports, and prints to the path `output`."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["cairn_eval.cli.running", "cairn_eval.cli.plugin"])
    command = ["run", "--model", "sim", "--no-report", *map(str, arguments)]
    names = {"main": main, "command": command, "env": dict(os.environ), "output": output}
    process = context.Process(target=exec, args=(_SCRIPT, names))
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (met := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return met


def graphs(folder):
    return len(list(folder.glob("graphs/*.sqlite")))


def descendants(process):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(process.pid).children(recursive=True)
    return []


def run_processes(process):
    """Each is the child of a keeper."""
    with suppress(psutil.NoSuchProcess):
        return [each for kept in psutil.Process(process.pid).children() for each in kept.children()]
    return []


def alive(processes):
    def lives(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(lives, processes))
