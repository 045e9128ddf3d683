"""The loop that an arm's sessions use, as `--loop` chose it."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ..session import Loop
from .native import native

NATIVE = "native"


class LoopAgent(Protocol):
    @property
    def files(self) -> Mapping[str, Path]:
        """What the sandbox needs of the host, by its path in the sandbox."""
        ...

    def ready(self, subagents: bool) -> AbstractAsyncContextManager[Loop]: ...


@dataclass(frozen=True)
class LoopChoice:
    name: str = NATIVE
    agent: LoopAgent | None = None
    own_subagents: bool = False

    @property
    def in_words(self) -> str:
        """What follows an arm's name. Nothing, for our own loop."""
        subagents = " with its own subagents" if self.own_subagents else ""
        return f" on {self.name}{subagents}" if self.agent else ""

    def ready(self) -> AbstractAsyncContextManager[Loop]:
        """The loop for one run. Enter this in the run's sandbox, before its clock starts."""
        return self.agent.ready(self.own_subagents) if self.agent else nullcontext(native)
