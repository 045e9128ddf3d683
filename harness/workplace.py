"""Where sessions work: one sample's sandbox, state and task tools."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import Context, copy_context
from dataclasses import dataclass, field

from inspect_ai.model import ChatMessage, ChatMessageTool
from inspect_ai.solver import TaskState
from inspect_ai.tool import ToolDef

from .toolbox import SUBMIT


async def _as_it_is(state: TaskState) -> TaskState:
    return state


@dataclass(eq=False)
class Workplace:
    """Made inside its sample. A run has one, unless its arm has one for each slot."""

    state: TaskState
    resume: Callable[[TaskState], Awaitable[TaskState]] = _as_it_is
    """Lets the task's own solver go on from the answer, once, and returns the state to score."""
    wants_submit: bool = False
    """Whether that solver has a submit tool, and so would not take a plain reply for the answer."""
    tools: list[ToolDef] = field(default_factory=list)
    calls: list[ChatMessage] = field(default_factory=list)
    """Every session's calls of task tools, each followed by its result, in the order of those."""
    wrecked: bool = False
    _context: Context = field(default_factory=copy_context)

    def note_call(self, call: ChatMessage, result: ChatMessageTool) -> None:
        if result.function != SUBMIT and any(tool.name == result.function for tool in self.tools):
            self.calls += [call, result]

    def conversation(self, answering: Sequence[ChatMessage]) -> list[ChatMessage]:
        """What a scorer is shown, since some grade what was done. A planner did none of it.

        An agent that runs its tools itself has only the `answering` conversation to show.
        """
        return [*self.state.messages, *self.calls] if self.calls else [*answering]

    @contextmanager
    def entered(self) -> Iterator[None]:
        """In this block, Inspect's `sandbox()`, `store()` and the rest are this sample's."""
        with ExitStack() as restore:
            for variable, value in self._context.items():
                restore.callback(variable.reset, variable.set(value))
            yield
