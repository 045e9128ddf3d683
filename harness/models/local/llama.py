"""The process that holds the model: llama.cpp's server, on a socket in a private folder.

It prints a line when the model is loaded. It lasts until its input closes, as that does when the
harness dies, and then removes the folder.
"""

import json
import os
import shutil
import sys

from xllamacpp import CommonParams, Server  # pyright: ignore[reportAttributeAccessIssue]

# llama.cpp notices a cancelled request only between batches, and smaller ones are slower.
_BATCH_TOKENS = 64
_SILENT = -1


def serve(
    *, weights: str, template: str, context: int, threads: int, folder: str, socket: str
) -> None:
    params = CommonParams()
    params.model.path = weights
    params.chat_template = template
    params.n_ctx = context
    params.n_parallel = 1
    params.n_batch = params.n_ubatch = _BATCH_TOKENS
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    params.hostnames = [socket]
    params.verbosity = _SILENT
    params.cache_ram_mib = 0  # Its own prompt cache would carry over from run to run.
    params.slot_save_path = f"{folder}/"
    try:
        _serving = Server(params)
        print("loaded", flush=True)
        sys.stdin.read()
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)  # An orderly exit would wait for llama.cpp's threads.


if __name__ == "__main__":
    serve(**json.loads(sys.argv[1]))
