"""Keeps the prompts and tools of any Inspect task, so that our arms can take its solver's place."""

from typing import Any

import anyio
from inspect_ai.model import ChatMessage, GenerateConfig
from inspect_ai.solver import Generate, Solver, TaskState
from inspect_ai.tool import ToolDef

from ..inspect_compat.private import on_request
from ..tools import tool_defs


async def set_up(solver: Solver, state: TaskState, generate: Generate) -> TaskState:
    """Run the task's own solver up to its first model request, and keep what that would carry.

    However the solver is built (a chain, `react()`, its own loop), that request has the task's
    prompts and tools. It is never sent.
    """
    requests: list[tuple[list[ChatMessage], list[ToolDef]]] = []

    async def keep(messages: list[ChatMessage], tools: Any, config: GenerateConfig) -> None:
        # Inspect has put the configured system message first, and will do so again for us.
        requests.append((messages[bool(config.system_message) :], await tool_defs(tools)))
        scope.cancel()
        await anyio.sleep_forever()

    token = on_request.set(keep)
    try:
        with anyio.CancelScope() as scope:
            state = await solver(state, generate)
    finally:
        on_request.reset(token)
    state.message_limit = state.token_limit = None
    if requests:
        messages, tools = requests[0]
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
