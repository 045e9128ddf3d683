"""Where sessions work: one sample's sandbox, state and task tools."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import Context, copy_context
from dataclasses import dataclass, field

from inspect_ai.solver import TaskState
from inspect_ai.tool import ToolDef


async def _as_it_is(state: TaskState) -> TaskState:
    return state


@dataclass(eq=False)
class Workplace:
    """Made inside its sample. A run has one, unless its arm has one for each slot."""

    state: TaskState
    resume: Callable[[TaskState], Awaitable[TaskState]] = _as_it_is
    """Lets the task's own solver go on from the answer, once, and returns the state to score."""
    tools: list[ToolDef] = field(default_factory=list)
    wrecked: bool = False
    _context: Context = field(default_factory=copy_context)

    @contextmanager
    def entered(self) -> Iterator[None]:
        """In this block, Inspect's `sandbox()`, `store()` and the rest are this sample's."""
        with ExitStack() as restore:
            for variable, value in self._context.items():
                restore.callback(variable.reset, variable.set(value))
            yield
