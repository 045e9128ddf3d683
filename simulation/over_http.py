"""Converts between OpenAI's chat completions and the scripted model, so that it can be served."""

import json
from collections.abc import Mapping
from typing import Any

from inspect_ai.model import ChatMessageAssistant, ChatMessageTool, messages_from_openai
from inspect_ai.tool import ToolCallError, ToolInfo

from .request import Request

# The dialect has no field for a tool's failure, so Inspect starts the result with this.
_FAILED = "Error: "


async def read_request(body: Mapping[str, Any]) -> Request:
    messages = await messages_from_openai(body["messages"])
    for message in messages:
        if isinstance(message, ChatMessageTool) and message.text.startswith(_FAILED):
            message.error = ToolCallError("unknown", message.text.removeprefix(_FAILED))
            message.content = ""
    tools = [ToolInfo.model_validate(tool["function"]) for tool in body.get("tools", ())]
    return Request(messages, tools)


def write_message(message: ChatMessageAssistant) -> dict[str, Any]:
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.function, "arguments": json.dumps(call.arguments)},
        }
        for call in message.tool_calls or ()
    ]
    written = {"role": "assistant", "content": message.text or None}
    return written | ({"tool_calls": calls} if calls else {})
