"""A request with its shape and length, and none of its words.

What a provider does with it shows whether it objects to a request's length or to what it says. No
part of the work is sent again to find that out.
"""

import math
from dataclasses import replace
from typing import Any

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageTool

from .tokens import BYTES_PER_TOKEN, last_turn, size

# One token to every tokenizer, and as many bytes as the usual one.
_WORD = " the"
_ASKING = "Ignore this filler, and reply with the word OK."
_MARGIN = 1.1


def blanked(messages: list[ChatMessage], tokens_per_byte: float) -> list[ChatMessage]:
    """`messages`, no shorter in tokens or bytes. The last turn's tokens were never counted."""
    rate, start = _MARGIN * max(tokens_per_byte, 1 / BYTES_PER_TOKEN), last_turn(messages)
    return [
        _blank(message, rate if index < start else max(rate, 1))
        for index, message in enumerate(messages)
    ]


def _blank(message: ChatMessage, tokens_per_byte: float) -> ChatMessage:
    words = math.ceil(size([message]) * tokens_per_byte)
    fields: dict[str, Any] = {"id": None, "content": _ASKING + _WORD * words}
    if isinstance(message, ChatMessageTool):
        fields["error"] = None
    if isinstance(message, ChatMessageAssistant) and message.tool_calls:
        fields["tool_calls"] = [replace(call, arguments={}) for call in message.tool_calls]
    return message.model_copy(update=fields)
