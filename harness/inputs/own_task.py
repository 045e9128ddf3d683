"""Keeps the prompts and tools of any Inspect task, so that our arms can take its solver's place."""

from dataclasses import dataclass, field

import anyio
from inspect_ai.model import ChatMessage, ModelOutput
from inspect_ai.solver import Generate, Solver, TaskState
from inspect_ai.tool import ToolDef

from ..inspect_compat.interception import (
    Generation,
    Interceptor,
    current_interceptor,
    intercepting,
)
from ..tools import tool_defs


@dataclass
class _FirstRequest(Interceptor):
    scope: anyio.CancelScope
    kept: list[tuple[list[ChatMessage], list[ToolDef]]] = field(default_factory=list)

    async def generate(self, generation: Generation) -> ModelOutput:
        self.kept.append((list(generation.messages), await tool_defs(generation.tools)))
        self.scope.cancel()
        while True:
            await anyio.sleep_forever()


def is_setting_up() -> bool:
    """Whether the current solver runs only to show the task's prompts and tools."""
    return isinstance(current_interceptor(), _FirstRequest)


async def set_up(solver: Solver, state: TaskState, generate: Generate) -> TaskState:
    """Run the task's own solver up to its first model request, and keep what that would carry.

    However the solver is built (a chain, `react()`, its own loop), that request has the task's
    prompts and tools. It is never sent.
    """
    first = _FirstRequest(anyio.CancelScope())
    with intercepting(first), first.scope:
        state = await solver(state, generate)
    state.message_limit = state.token_limit = None
    if first.kept:
        messages, tools = first.kept[0]
        for submit in filter(_is_inspects_submit, tools):
            messages = [_renamed(message, submit.name) for message in messages]
        state.messages = messages
        state.tools = [tool.as_tool() for tool in tools if not _is_inspects_submit(tool)]
    return state


def _is_inspects_submit(tool: ToolDef) -> bool:
    """The tool by which Inspect's agents end. `submit_answer` takes its place."""
    return tool.tool.__module__.startswith("inspect_ai.") and list(tool.parameters.properties) == [
        "answer"
    ]


def _renamed(message: ChatMessage, submit: str) -> ChatMessage:
    if message.role != "system" or not isinstance(message.content, str):
        return message
    return message.model_copy(
        update={"content": message.content.replace(f"{submit}()", "submit_answer()")}
    )
