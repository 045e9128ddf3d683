"""Lets an agent that installs itself at its start do so before the clock starts."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

import anyio
from inspect_ai.agent import Agent, AgentState
from inspect_ai.model import ChatMessageUser, ModelOutput

from ..inspect_compat.interception import Generation, Interceptor, intercepting
from ..session import Loop
from ..workplace import Workplace
from .native import native
from .terms import Terms

SECONDS = 600


def installs_itself(agent: object) -> bool:
    return getattr(agent, "__module__", "").startswith("inspect_swe.")


@dataclass(frozen=True)
class Rehearsal:
    """Runs the agent, without the task, up to its first call of the model. That is never made."""

    make: Callable[[], Agent]
    files: Mapping[str, Path] = field(default_factory=dict)

    @asynccontextmanager
    async def ready(self, terms: Terms, places: Sequence[Workplace]) -> AsyncIterator[Loop]:
        stop = anyio.CancelScope()
        with anyio.fail_after(SECONDS), stop, intercepting(_Stopper(stop)):
            await self.make()(AgentState(messages=[ChatMessageUser(content="Are you ready?")]))
        yield native


@dataclass
class _Stopper(Interceptor):
    scope: anyio.CancelScope

    async def generate(self, generation: Generation) -> ModelOutput:
        self.scope.cancel()
        await anyio.sleep_forever()
        raise AssertionError
