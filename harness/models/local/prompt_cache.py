"""Lets sessions take turns on one model without its reading their conversations again."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from os.path import commonprefix
from uuid import uuid4

import anyio

from .server import Server

_MAX_SAVED = 10


@dataclass
class _State:
    """What the model has computed for one prompt of one run."""

    run: object
    prompt: str
    filename: str = field(default_factory=lambda: uuid4().hex)

    def shares_with(self, prompt: str) -> int:
        return len(commonprefix([self.prompt, prompt]))  # noqa: RUF071 (these are not paths)

    def leads_to(self, run: object, prompt: str) -> bool:
        return self.run is run and prompt.startswith(self.prompt)


class PromptCache:
    """Swaps the model's state to and from files. A run sees only the states that it made."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._lock = anyio.Lock()
        self._loaded: _State | None = None
        self._saved: list[_State] = []

    @asynccontextmanager
    async def turn(self, run: object, prompt: str) -> AsyncIterator[None]:
        """Wait for the model, and leave it in the run's state that shares most with `prompt`."""
        async with self._lock:
            with anyio.CancelScope(shield=True):
                if not (self._loaded and self._loaded.leads_to(run, prompt)):
                    await self._switch(run, prompt)
            self._loaded = _State(run, prompt)
            try:
                yield
            except anyio.get_cancelled_exc_class():
                # Saving waits until the server is idle, so no later call pays for this one.
                with anyio.CancelScope(shield=True):
                    await self._put_away()
                raise

    async def _switch(self, run: object, prompt: str) -> None:
        await self._put_away()
        own = [state for state in self._saved if state.run is run]
        if own:
            best = max(own, key=lambda state: state.shares_with(prompt))
            await self._server.post("slots/0?action=restore", filename=best.filename)
            if best.leads_to(run, prompt):
                self._forget(best)
        else:
            await self._server.post("slots/0?action=erase")

    async def _put_away(self) -> None:
        if self._loaded:
            await self._server.post("slots/0?action=save", filename=self._loaded.filename)
            self._saved.append(self._loaded)
            self._loaded = None
        if len(self._saved) > _MAX_SAVED:
            self._forget(self._saved[0])

    def _forget(self, state: _State) -> None:
        self._saved.remove(state)
        (self._server.folder / state.filename).unlink()
