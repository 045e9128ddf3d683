"""Inspect's bridge, for its translation of the providers' dialects to and from its own types."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal

from inspect_ai.agent import AgentBridge, AgentState
from inspect_ai.agent._bridge.anthropic_api import inspect_anthropic_api_request
from inspect_ai.agent._bridge.completions import inspect_completions_api_request
from inspect_ai.agent._bridge.responses import inspect_responses_api_request
from inspect_ai.model import ChatMessage, Model, ModelOutput
from inspect_ai.tool import ToolInfo

Dialect = Literal["responses", "messages", "chat/completions"]
Answer = Callable[[list[ChatMessage], list[ToolInfo]], Awaitable[ModelOutput]]


async def translate(
    dialect: Dialect, request: dict[str, Any], model: Model, answer: Answer
) -> dict[str, Any]:
    """The reply to `request`, which `answer` gives. Tools that run at a provider are left out."""

    async def generate(
        model: Model, messages: list[ChatMessage], tools: list[ToolInfo], *_: Any
    ) -> ModelOutput:
        return await answer(messages, tools)

    bridge = AgentBridge(
        AgentState(messages=[]),
        filter=generate,
        model_aliases={"session": model},
        allow_remote_mcp=False,
    )
    request = request | {"model": "session"}
    match dialect:
        case "responses":
            reply = await inspect_responses_api_request(request, None, None, None, bridge)
        case "messages":
            reply = await inspect_anthropic_api_request(request, None, None, None, bridge)
        case "chat/completions":
            reply = await inspect_completions_api_request(request, None, bridge)
    return reply.model_dump(mode="json", exclude_none=True, warnings=False)
