"""llama.cpp's own server on loopback, with its own tool calling. It lasts until its input closes.

python -m benchmarks.llama_server MODEL.gguf PORT THREADS
"""

import os
import sys
from pathlib import Path

from xllamacpp import CommonParams, Server

CONTEXT_TOKENS = 8192

if __name__ == "__main__":
    weights, port, threads = sys.argv[1:]
    params = CommonParams()
    params.model.path = weights
    # The files that `local` converts hold no chat template.
    params.chat_template = Path(__file__).with_name("chatml_with_tools.jinja").read_text()
    params.default_template_kwargs = {"no_think": str("SmolLM3" in weights).lower()}
    params.use_jinja = params.endpoint_metrics = True
    params.n_ctx, params.n_parallel = CONTEXT_TOKENS, 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = int(threads)
    params.hostnames, params.port = ["127.0.0.1"], int(port)
    _serving = Server(params)
    sys.stdin.read()
    os._exit(0)  # An orderly exit would wait for llama.cpp's threads.
