"""llama.cpp's server, in a process of its own, behind a socket that only its owner can open.

So the model is loaded once for all run processes, and no key pressed in the terminal can stop it.
"""

import atexit
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import httpx

from ...errors import Refusal

# By default a waiting thread of OpenMP's spins for so long that generation is several times slower
# as soon as an agent's command takes a core.
_DEFAULT_VARIABLES = {"GOMP_SPINCOUNT": "3000"}
_EXIT_SECONDS = 10


class ContextOverflow(Exception):
    """The prompt is longer than the model's context."""


class Server:
    """One loaded model, which works on one sequence of tokens at a time."""

    def __init__(self, weights: Path, *, template: str, context: int, threads: int) -> None:
        self.folder = Path(mkdtemp(prefix="cairn-llama-"))
        self._socket = str(self.folder / "llama.sock")
        settings = {"weights": weights, "template": template, "context": context}
        settings |= {"threads": threads, "folder": self.folder, "socket": self._socket}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.llama", json.dumps(settings, default=str)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_DEFAULT_VARIABLES | os.environ,
            start_new_session=True,
        )
        atexit.register(self._close)
        if b"loaded\n" not in (self._process.stdout or ()):
            raise Refusal(
                f"llama.cpp could not load {weights}. Check that it is a whole GGUF file of a "
                "chat model, and that it fits in memory."
            )

    def _close(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.communicate(timeout=_EXIT_SECONDS)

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
