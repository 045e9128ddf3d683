"""The other end of an experiment's control socket. It imports nothing of Inspect.

A connection makes one request, and every message is a line of JSON:

    {}                                    is answered with a pulse whenever the runs change
    {"run": FILE NAME}, an intervention   is answered with {"refusal": null, or why}
"""

import asyncio
import json
import tempfile
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from ..errors import Refusal
from .interventions import Intervention

SOCKET = "control.sock"
MAX_LINE_BYTES = 2**20
ANSWER_SECONDS = 15


@contextmanager
def address(folder: Path) -> Iterator[str]:
    """A short path to the folder's socket. An address holds about 100 bytes; a path may not fit."""
    with tempfile.TemporaryDirectory(dir="/tmp") as private:
        link = Path(private, "folder")
        link.symlink_to(folder.absolute())
        yield str(link / SOCKET)


def line(message: object) -> bytes:
    return f"{json.dumps(message)}\n".encode()


async def pulses(folder: Path) -> AsyncGenerator[dict[str, Any]]:
    """How the runs stand, until the experiment ends. Nothing if none is running."""
    with suppress(OSError):
        async with _asking(folder, line({})) as replies:
            async for pulse in replies:
                if pulse.endswith(b"\n"):  # The experiment may die in mid-line.
                    yield json.loads(pulse)


async def send(folder: Path, run: str, intervention: Intervention) -> None:
    """Intervene in the run whose graph file is named `run`, or raise `Refusal`."""
    request = line({"run": run}) + line(intervention.model_dump())
    try:
        async with asyncio.timeout(ANSWER_SECONDS), _asking(folder, request) as replies:
            refusal = json.loads(await replies.readuntil())["refusal"]
    except (TimeoutError, EOFError):
        refusal = "The experiment did not answer. See whether this took effect before repeating it."
    except PermissionError:
        refusal = "Only the user who started the experiment may step in."
    except OSError:
        refusal = "The experiment is not running, or has no control socket."
    if refusal:
        raise Refusal(refusal)


@asynccontextmanager
async def _asking(folder: Path, request: bytes) -> AsyncIterator[asyncio.StreamReader]:
    with address(folder) as path:
        reader, writer = await asyncio.open_unix_connection(path, limit=MAX_LINE_BYTES)
    with closing(writer):
        writer.write(request)
        yield reader
