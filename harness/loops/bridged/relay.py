"""The only way from an agent to a model: a listener in the sandbox, and its standard streams.

Inspect's own relay polls files, and needs root. This one adds no wait to a call.
"""

import json
import math
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from inspect_ai.util import SandboxUnavailableError
from pydantic import BaseModel, ValidationError

from ...sandboxes.environment import ProcessSandbox
from ...sandboxes.process import STDOUT, Process, read_group

REQUEST_BYTES = 2**26


class Request(BaseModel, frozen=True):
    number: int
    path: str
    headers: dict[str, str]
    body: str


class Relay:
    def __init__(self, process: Process, port: int) -> None:
        self._process, self._port = process, port
        self._mailboxes: dict[str, MemoryObjectSendStream[Request]] = {}
        self._writing = anyio.Lock()
        self.is_open = True

    @classmethod
    async def start(cls, sandbox: ProcessSandbox) -> Self:
        # As a variable, so that its command line has no word that an agent might kill by.
        code = {"CODE": Path(__file__).with_name("listener.py").read_text()}
        command = "exec python3 -I -c 'import os; exec(os.environ[\"CODE\"])'"
        process = await sandbox.start(["/bin/sh", "-c", command], code, None)
        complaint = bytearray()
        if (port := await read_group(process, complaint)) is None:
            await process.close()
            why = complaint.decode(errors="replace").strip().rpartition("\n")[2]
            raise SandboxUnavailableError(f"This loop needs python3 in the sandbox ({why}).")
        return cls(process, port)

    @contextmanager
    def address(self) -> Iterator[tuple[str, MemoryObjectReceiveStream[Request]]]:
        """A URL for one agent, and the requests made to it. They end if the listener dies."""
        name = secrets.token_hex(8)
        self._mailboxes[name], requests = anyio.create_memory_object_stream[Request](math.inf)
        try:
            with requests:
                yield f"http://127.0.0.1:{self._port}/{name}", requests
        finally:
            self._mailboxes.pop(name).close()

    async def deliver(self) -> None:
        """Hand each request to its address, for as long as the listener lives."""
        unread = bytearray()
        try:
            while len(unread) < REQUEST_BYTES and (chunk := await self._process.receive()):
                if chunk[0] == STDOUT:
                    unread += chunk[1]
                    if b"\n" in chunk[1]:
                        *lines, unread = unread.split(b"\n")
                        for line in lines:
                            with suppress(ValidationError):
                                await self._route(Request.model_validate_json(line))
        finally:
            self.is_open = False
            for mailbox in self._mailboxes.values():
                mailbox.close()

    async def _route(self, request: Request) -> None:
        if mailbox := self._mailboxes.get(request.path.lstrip("/").partition("/")[0]):
            await mailbox.send(request)
        else:
            await self.refuse(request, 404, "No session has this address.")

    async def reply(self, request: Request, body: str, type: str, status: int = 200) -> None:
        line = json.dumps({"number": request.number, "status": status, "type": type, "body": body})
        # Half a line would spoil the next session's reply.
        with anyio.move_on_after(60, shield=True):
            async with self._writing:
                await self._process.write(f"{line}\n".encode())

    async def refuse(self, request: Request, status: int, why: str) -> None:
        error = {"type": "error", "error": {"type": "invalid_request_error", "message": why}}
        await self.reply(request, json.dumps(error), "application/json", status)

    async def close(self) -> None:
        with anyio.CancelScope(shield=True):
            await self._process.close()
