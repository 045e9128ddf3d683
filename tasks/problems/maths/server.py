"""The prover's process: imports SymPy once, then forks a worker for each request.

SymPy can take for ever over a short expression. A worker can be killed without losing the warm
start, no request waits for another, and no verdict depends on what was asked before.

Standard input is a socket. A request is one byte on it, with two file descriptors: a file that
holds the question, and a socket for the replies, a JSON value a line. The last is the worker's
exit code. Closing that socket cancels the request, and closing standard input ends the server.
"""

import gc
import json
import multiprocessing
import os
import resource
import signal
import socket
import sys
import warnings
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any

from . import judge

MEMORY_BYTES = 2 * 2**30

_WARM_UP = [(r"\frac{\sin^2 x}{\sqrt{8}}", "(1 - cos(x)^2) sqrt(2)/4"), ("0 < x ≤ 1", "(0, 1]")]


def serve() -> None:
    warnings.simplefilter("ignore")
    sys.set_int_max_str_digits(0)
    sys.setrecursionlimit(10_000)
    for value, reference in _WARM_UP:  # SymPy imports much of itself only when first used.
        list(judge.compare(value, reference, "math", None))
    gc.freeze()
    requests = socket.socket(fileno=os.dup(0))
    workers: dict[socket.socket, Any] = {}
    while True:
        ready = wait([requests, *workers, *(worker.sentinel for worker in workers.values())])
        for replies, worker in list(workers.items()):
            if replies in ready or worker.sentinel in ready:
                _end(workers.pop(replies), replies)
        if requests in ready:
            _, descriptors, _, _ = socket.recv_fds(requests, 1, 2)
            if not descriptors:
                return  # The workers are daemons, and are ended with us.
            with os.fdopen(descriptors[0], "rb") as file:
                question = json.load(file)
            replies = socket.socket(fileno=descriptors[1])
            fork = multiprocessing.get_context("fork")
            workers[replies] = fork.Process(target=_work, args=(question, replies), daemon=True)
            workers[replies].start()


def _end(worker: Any, replies: socket.socket) -> None:
    worker.kill()
    worker.join()
    with replies, suppress(OSError):  # Nobody is listening any more.
        replies.sendall(f"\n{worker.exitcode}\n".encode())
    worker.close()


def _work(question: dict[str, Any], replies: socket.socket) -> None:
    with suppress(ValueError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    # With no handler the kernel ends the process, even inside C code. It counts CPU time, or a
    # host kept busy by an arm's many sessions would change the verdict.
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, question["seconds"])
    is_batch = "references" in question
    try:
        for finding in (
            judge.flaws(question["references"]) if is_batch else judge.compare(*question["compare"])
        ):
            replies.sendall(f"{json.dumps(finding)}\n".encode())
            if is_batch:
                signal.setitimer(signal.ITIMER_PROF, question["seconds"])
    except Exception:
        os._exit(1)  # SymPy gave up, or the memory ran out. What was found so far stands.


if __name__ == "__main__":
    serve()
