"""The loop that an arm's sessions use, as `--loop` chose it."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from ..errors import Refusal
from ..session import Loop
from ..workplace import Workplace
from .native import native
from .terms import Terms

NATIVE = "native"


class LoopAgent(Protocol):
    @property
    def files(self) -> Mapping[str, Path]:
        """What the sandbox needs of the host, by its path in the sandbox."""
        ...

    def ready(
        self, terms: Terms, places: Sequence[Workplace]
    ) -> AbstractAsyncContextManager[Loop]: ...


@dataclass(frozen=True)
class LoopChoice:
    name: str = NATIVE
    agent: LoopAgent | None = None
    terms: Terms = field(default_factory=Terms)

    @property
    def in_words(self) -> str:
        """What follows an arm's name. Nothing, for our own loop."""
        subagents = " with its own subagents" if self.terms.own_subagents else ""
        return f" on {self.name}{subagents}" if self.name != NATIVE else ""

    def ready(self, places: Sequence[Workplace]) -> AbstractAsyncContextManager[Loop]:
        """The loop for one run. Enter this before its clock starts."""
        return self.agent.ready(self.terms, places) if self.agent else nullcontext(native)


def files_of(agents: Sequence[LoopAgent]) -> dict[str, Path]:
    """What one sandbox needs for all of `agents`."""
    files: dict[str, Path] = {}
    for inside, path in (each for agent in agents for each in agent.files.items()):
        if files.setdefault(inside, path) != path:
            raise Refusal(
                f"Two loops put different files at {inside}, and all arms get the same sandbox. "
                "Give each loop a path of its own."
            )
    return files
