"""The scripted model behind the ledger server, so that whole runs go over real HTTP."""

import json

from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
)
from inspect_ai.tool import ToolCall, ToolInfo

from cairn_eval.simulation.provider import reply_to
from cairn_eval.simulation.request import Request
from tests.ledger import calls, says


def reply(request):
    messages, functions = [], {}
    for message in request["messages"]:
        text = message.get("content") or ""
        if message["role"] == "assistant":
            made = [
                ToolCall(c["id"], c["function"]["name"], json.loads(c["function"]["arguments"]))
                for c in message.get("tool_calls") or ()
            ]
            functions |= {each.id: each.function for each in made}
            messages.append(ChatMessageAssistant(content=text, tool_calls=made))
        elif message["role"] == "tool":
            id = message["tool_call_id"]
            messages.append(ChatMessageTool(content=text, tool_call_id=id, function=functions[id]))
        else:
            kind = ChatMessageUser if message["role"] == "user" else ChatMessageSystem
            messages.append(kind(content=text))
    tools = [ToolInfo.model_validate(tool["function"]) for tool in request.get("tools", ())]
    answer = reply_to(Request(messages, tools))
    made = [calls(c.function, **c.arguments)["tool_calls"][0] for c in answer.tool_calls or ()]
    return says(None) | {"tool_calls": made} if made else says(answer.text)
