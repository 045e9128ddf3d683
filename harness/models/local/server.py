"""llama.cpp's server, running in this process behind a socket that only its owner can open."""

import atexit
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
from xllamacpp import CommonParams  # pyright: ignore[reportAttributeAccessIssue]
from xllamacpp import Server as LlamaServer  # pyright: ignore[reportAttributeAccessIssue]

from ...errors import Refusal

# llama.cpp notices a cancelled request only between batches, and smaller ones are slower.
_BATCH_TOKENS = 64
_SILENT = -1


class ContextOverflow(Exception):
    """The prompt is longer than the model's context."""


class Server:
    """One loaded model, which works on one sequence of tokens at a time."""

    def __init__(self, weights: Path, *, template: str, context: int, threads: int) -> None:
        self._folder = TemporaryDirectory(prefix="cairn-llama-")
        self.folder = Path(self._folder.name)
        self._socket = str(self.folder / "llama.sock")

        params = CommonParams()
        params.model.path = str(weights)
        params.chat_template = template
        params.n_ctx = context
        params.n_parallel = 1
        params.n_batch = params.n_ubatch = _BATCH_TOKENS
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
        params.hostnames = [self._socket]
        params.verbosity = _SILENT
        params.cache_ram_mib = 0  # Its own prompt cache would carry over from run to run.
        params.slot_save_path = f"{self.folder}/"
        try:
            self._llama = LlamaServer(params)
        except RuntimeError as error:
            self._folder.cleanup()
            raise Refusal(
                f"llama.cpp could not load {weights}. Check that it is a whole GGUF file of a "
                "chat model, and that it fits in memory."
            ) from error
        atexit.register(self._close)

    def _close(self) -> None:
        del self._llama  # Stops its threads, which would otherwise outlive the interpreter.
        self._folder.cleanup()

    async def post(self, route: str, **body: Any) -> dict[str, Any]:
        """Call one of the server's routes. Cancelling hangs up, which stops its work."""
        # A client belongs to one event loop and the server outlives several. There is no TLS
        # here, so `verify` would only load certificates.
        transport = httpx.AsyncHTTPTransport(uds=self._socket, verify=False)
        async with httpx.AsyncClient(transport=transport, timeout=None) as client:
            response = await client.post(f"http://llama/{route}", json=body)
        if response.is_error:
            error = response.json()["error"]
            overflow = error["type"] == "exceed_context_size_error"
            raise (ContextOverflow if overflow else RuntimeError)(f"llama.cpp: {error['message']}")
        return response.json()
