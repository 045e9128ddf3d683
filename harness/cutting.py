"""Cutting what is too long to show a model or to store. Its head and its tail are kept."""

import json
from dataclasses import replace

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageTool, ContentText

CUT = "\n[... output cut ...]\n"
MESSAGE_BYTES = 2**20
ERROR_BYTES = 16_000


def shorten(text: str, max_bytes: int) -> str:
    data = text.encode(errors="replace")
    if len(data) <= max_bytes:
        return text
    half = max_bytes // 2
    head, tail = data[:half], data[len(data) - half :]
    return head.decode(errors="ignore") + CUT + tail.decode(errors="ignore")


def bounded(message: ChatMessage) -> ChatMessage:
    """Inspect cuts no error, list of texts or argument, and a tool can opt out of its one cut."""
    changes: dict[str, object] = {}
    if isinstance(message.content, str):
        changes["content"] = shorten(message.content, MESSAGE_BYTES)
    elif len(message.text.encode(errors="replace")) > MESSAGE_BYTES:
        others = [part for part in message.content if not isinstance(part, ContentText)]
        changes["content"] = [ContentText(text=shorten(message.text, MESSAGE_BYTES)), *others]
    if isinstance(message, ChatMessageTool) and (error := message.error):
        changes["error"] = replace(error, message=shorten(error.message, ERROR_BYTES))
    if isinstance(message, ChatMessageAssistant) and message.tool_calls:
        changes["tool_calls"] = [
            replace(call, arguments={name: _value(given) for name, given in call.arguments.items()})
            for call in message.tool_calls
        ]
    return message.model_copy(update=changes)


def _value(argument: object) -> object:
    text = argument if isinstance(argument, str) else json.dumps(argument, default=str)
    short = shorten(text, MESSAGE_BYTES)
    return argument if short is text else short
