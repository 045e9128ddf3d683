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
from inspect_ai.tool import ToolCall, ToolInfo

from .dialect import CALL_ENDS, CALL_START, call_grammar, plain_turns, read_call
from .prompt_cache import PromptCache
from .server import ContextOverflow, Server

_TEMPERATURE = 0.2
_REDRAW_TEMPERATURES = (1.0, 1.5, 1.0)
_CALLS_REMEMBERED = 6

Draw = dict[str, Any]
"""One completion, as llama.cpp reports it."""


class Engine:
    """Serves one request at a time, in order of arrival."""

    def __init__(self, server: Server, name: str) -> None:
        self._server = server
        self._name = name
        self._cache = PromptCache(server)
        # One stream for all calls, so that a second try or epoch does not replay the first.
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
        """One call of an `allowed` tool, or plain text if there is none.

        A small model that sees itself repeat a call goes on for ever. So a repeat is drawn
        again, hotter, and on the last draw its tool is withheld.
        """
        rendered = await self._server.post("apply-template", messages=plain_turns(messages, tools))
        prompt = rendered["prompt"] + (CALL_START if allowed else "")
        async with self._cache.turn(run, prompt):
            try:
                draws = [await self._draw(prompt, allowed, config)]
            except ContextOverflow as error:
                return ModelOutput.from_content(self._name, str(error), stop_reason="model_length")
            choice = _choice(draws[-1], allowed)
            for number, temperature in enumerate(_REDRAW_TEMPERATURES, 1):
                calls = choice.message.tool_calls
                if not calls or not _repeats(calls[0], messages):
                    break
                if number == len(_REDRAW_TEMPERATURES):
                    allowed = [
                        tool for tool in allowed if tool.name != calls[0].function
                    ] or allowed
                hotter = config.merge(GenerateConfig(temperature=temperature))
                draws.append(await self._draw(prompt, allowed, hotter))
                choice = _choice(draws[-1], allowed)
        return ModelOutput(model=self._name, choices=[choice], usage=_usage(draws))

    async def _draw(self, prompt: str, allowed: Sequence[ToolInfo], config: GenerateConfig) -> Draw:
        settings: dict[str, Any] = {
            "temperature": _TEMPERATURE,
            "seed": self._seeds.getrandbits(31),
        }
        honoured = {"max_tokens", "seed", "temperature", "top_k", "top_p"}
        settings |= config.model_dump(include=honoured, exclude_none=True)
        if allowed:
            settings |= {"grammar": call_grammar(allowed), "stop": CALL_ENDS}
        return await self._server.post("completion", prompt=prompt, **settings)


def _repeats(call: ToolCall, messages: Sequence[ChatMessage]) -> bool:
    """Whether `call` is the previous call again, or was made twice lately."""
    same = [
        (earlier.function, earlier.arguments) == (call.function, call.arguments)
        for message in messages
        if isinstance(message, ChatMessageAssistant)
        for earlier in message.tool_calls or []
    ][-_CALLS_REMEMBERED:]
    return any(same[-1:]) or sum(same) >= 2


def _choice(draw: Draw, allowed: Sequence[ToolInfo]) -> ChatCompletionChoice:
    text = ChatMessageAssistant(content=(CALL_START if allowed else "") + draw["content"])
    if draw["stop_type"] == "limit":
        reason = "model_length" if draw["truncated"] else "max_tokens"
        return ChatCompletionChoice(message=text, stop_reason=reason)
    if call := read_call(draw["content"], allowed):
        message = ChatMessageAssistant(content="", tool_calls=[call])
        return ChatCompletionChoice(message=message, stop_reason="tool_calls")
    return ChatCompletionChoice(message=text, stop_reason="stop")


def _usage(draws: list[Draw]) -> ModelUsage:
    """The prompt counts once, and the output of every draw."""
    prompt, cached = draws[0]["tokens_evaluated"], draws[0]["timings"]["cache_n"]
    output = sum(draw["tokens_predicted"] for draw in draws)
    return ModelUsage(
        input_tokens=prompt - cached,
        input_tokens_cache_read=cached,
        output_tokens=output,
        total_tokens=prompt + output,
    )
