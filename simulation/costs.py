"""What the scripted model's calls cost in tokens, seconds and dollars, whichever role makes them.

Speed, price and cache are Claude Sonnet 4.5's, and were fixed before any arms were compared. The
price and the cache's rules are Anthropic's. The speed is Artificial Analysis's, at second hand:
https://lattice.uptownhr.com/claude-opus-4-5/speed-analysis. The thought in a step is our choice.
"""

import json
from collections.abc import Sequence
from math import ceil
from typing import Annotated

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageTool, ModelCost
from inspect_ai.tool import ToolInfo
from pydantic import BeforeValidator, Field

from ..harness.inputs.settings import Settings
from ..harness.quantities import parse_duration

CHARACTERS_PER_TOKEN = 4
STEP_TOKENS = 1000
FIRST_TOKEN_SECONDS = 1.8
TOKENS_PER_SECOND = 63
REAL_LATENCY = FIRST_TOKEN_SECONDS + STEP_TOKENS / TOKENS_PER_SECOND
"""The `latency` at which the scripted model is as slow as the real one."""
PRICE = ModelCost(input=3, input_cache_write=3.75, input_cache_read=0.3, output=15)


class Costs(Settings):
    """The arguments of `sim`."""

    latency: Annotated[float, BeforeValidator(parse_duration), Field(ge=0)] = 0.05
    """Seconds that a reply of `STEP_TOKENS` takes. Other replies take more or less."""
    step_tokens: Annotated[int, Field(ge=0, le=10_000)] = STEP_TOKENS
    """Output tokens of thought for each step."""

    def seconds(self, output_tokens: int) -> float:
        """How long a reply takes to get this far."""
        real_seconds = FIRST_TOKEN_SECONDS + output_tokens / TOKENS_PER_SECOND
        return real_seconds * self.latency / REAL_LATENCY

    def tokens(self, message: ChatMessage) -> int:
        """A reply's thought is not written out, but counts as output and whenever it is resent."""
        return text_tokens(written(message)) + steps(message) * self.step_tokens


def steps(message: ChatMessage) -> int:
    """Each command is a step, so batching saves requests and no thought.

    A reply with no command is one step, in which it plans, reports, judges or answers. Only
    handing back the id of a fact that it has just published takes no thought.
    """
    if not isinstance(message, ChatMessageAssistant):
        return 0
    functions = [call.function for call in message.tool_calls or ()]
    return 0 if functions == ["finish_intent"] else max(functions.count("bash"), 1)


def written(message: ChatMessage) -> str:
    """All that a provider reads of a message."""
    text = f"{message.role} {message.text}"
    if isinstance(message, ChatMessageAssistant):
        for call in message.tool_calls or ():
            text += call.id + call.function + json.dumps(call.arguments)
    if isinstance(message, ChatMessageTool) and message.error:
        text += message.error.message
    return text


def definitions(tools: Sequence[ToolInfo]) -> str:
    return "".join(tool.model_dump_json(exclude_none=True) for tool in tools)


def text_tokens(text: str) -> int:
    return ceil(len(text) / CHARACTERS_PER_TOKEN)
