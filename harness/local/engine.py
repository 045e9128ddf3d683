"""Answers Inspect's requests with a loaded model."""

from collections.abc import Sequence
from random import Random
from typing import Any

from inspect_ai.model import (
    ChatCompletionChoice,
    ChatMessage,
    ChatMessageAssistant,
    GenerateConfig,
    ModelOutput,
    ModelUsage,
)
from inspect_ai.tool import ToolInfo

from .dialect import FENCE, call_grammar, plain_turns, read_call
from .prompt_cache import PromptCache
from .server import Server

_TEMPERATURE = 0.3
_TEMPERATURE_WHEN_STUCK = 1.0
_CALLS_REMEMBERED = 4


class Engine:
    """Serves one request at a time, in order of arrival."""

    def __init__(self, server: Server, *, name: str, context: int) -> None:
        self._server = server
        self._name = name
        self._context = context
        self._cache = PromptCache(server)
        self._seeds = Random(0)

    async def count_tokens(self, text: str) -> int:
        return len((await self._server.post("tokenize", content=text))["tokens"])

    async def reply(
        self,
        run: object,
        messages: Sequence[ChatMessage],
        tools: Sequence[ToolInfo],
        allowed: Sequence[ToolInfo],
        config: GenerateConfig,
    ) -> ModelOutput:
        """One call of an `allowed` tool, or plain text if there is none."""
        rendered = await self._server.post("apply-template", messages=plain_turns(messages, tools))
        prompt = rendered["prompt"] + (FENCE if allowed else "")
        length = await self.count_tokens(prompt)
        if length >= self._context:
            problem = f"The prompt has {length} tokens and the context holds {self._context}."
            return ModelOutput.from_content(self._name, problem, stop_reason="model_length")

        sampling = self._sampling(messages, allowed, config)
        async with self._cache.turn(run, prompt):
            result = await self._server.post("completion", prompt=prompt, **sampling)

        cached = result["timings"]["cache_n"]
        usage = ModelUsage(
            input_tokens=result["tokens_evaluated"] - cached,
            input_tokens_cache_read=cached,
            output_tokens=result["tokens_predicted"],
            total_tokens=result["tokens_evaluated"] + result["tokens_predicted"],
        )
        return ModelOutput(model=self._name, choices=[_choice(result, allowed)], usage=usage)

    def _sampling(
        self, messages: Sequence[ChatMessage], allowed: Sequence[ToolInfo], config: GenerateConfig
    ) -> dict[str, Any]:
        stuck_on = _repeated_tool(messages)
        sampling = {
            "temperature": _TEMPERATURE_WHEN_STUCK if stuck_on else _TEMPERATURE,
            "seed": self._seeds.getrandbits(31),
        }
        if allowed:
            others = [tool for tool in allowed if tool.name != stuck_on]
            sampling["grammar"] = call_grammar(others or allowed)
        chosen = {"max_tokens", "seed", "temperature", "top_k", "top_p"}
        return sampling | config.model_dump(include=chosen, exclude_none=True)


def _repeated_tool(messages: Sequence[ChatMessage]) -> str | None:
    """The tool of the latest call, if that call repeats a recent one.

    A small model that sees a call twice makes it for ever, at any temperature.
    """
    calls = [
        (call.function, call.arguments)
        for message in messages
        if isinstance(message, ChatMessageAssistant)
        for call in message.tool_calls or []
    ][-_CALLS_REMEMBERED:]
    return calls[-1][0] if calls and calls[-1] in calls[:-1] else None


def _choice(result: dict[str, Any], allowed: Sequence[ToolInfo]) -> ChatCompletionChoice:
    text = ChatMessageAssistant(content=result["content"])
    if result["truncated"]:
        return ChatCompletionChoice(message=text, stop_reason="model_length")
    if result["stop_type"] == "limit":
        return ChatCompletionChoice(message=text, stop_reason="max_tokens")
    if allowed:
        call = ChatMessageAssistant(content="", tool_calls=[read_call(result["content"], allowed)])
        return ChatCompletionChoice(message=call, stop_reason="tool_calls")
    return ChatCompletionChoice(message=text, stop_reason="stop")
