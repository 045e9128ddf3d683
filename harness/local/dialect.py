"""How tools, calls and results are written for a small model, and how its reply is read.

A call is a Markdown code block whose language is the tool's name. A tool that needs only one
string takes it bare, because small models write worse commands inside JSON's quotes. All of
this is ordinary text in system, user and assistant turns, so any chat template will do.
"""

import json
import os
import re
from collections.abc import Sequence
from itertools import groupby
from uuid import uuid4

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageTool
from inspect_ai.tool import ToolCall, ToolInfo, ToolParam

FENCE = "```"

_HOW_TO_CALL = "Reply with one code block, whose language is the name of the tool to call."
_AFTER_RESULT = os.environ.get("AFTER", "")
_CONTROL_TOKEN = re.compile(r"<\|(\w+)\|>")
# Spaced as `json.dumps` will space it in the next prompt, so that the cache still matches.
_SPACING = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


def plain_turns(messages: Sequence[ChatMessage], tools: Sequence[ToolInfo]) -> list[dict[str, str]]:
    """The conversation as alternating turns. Tools come first, being what sessions share most."""
    parts = [("system", _describe(tools))] if tools else []
    for message in messages:
        parts.append(("user" if message.role == "tool" else message.role, _text(message, tools)))
    turns = []
    for role, same in groupby(parts, key=lambda part: part[0]):
        content = "\n\n".join(text for _, text in same)
        turns.append({"role": role, "content": _CONTROL_TOKEN.sub(r"<| \1 |>", content)})
    return turns


def call_grammar(tools: Sequence[ToolInfo]) -> str:
    """An llguidance grammar for what follows the opening fence in a valid call of one of `tools`."""
    calls = " | ".join(rf'{json.dumps(tool.name)} "\n" {_body_grammar(tool)}' for tool in tools)
    return f"%llguidance {{}}\nstart: {calls}"


def read_call(reply: str, tools: Sequence[ToolInfo]) -> ToolCall:
    """The call in a reply that `call_grammar` accepts."""
    name, body = reply.removesuffix(f"\n{FENCE}").split("\n", 1)
    bare = _bare_parameter(name, tools)
    return ToolCall(uuid4().hex, name, {bare: body} if bare else json.loads(body))


def _bare_parameter(name: str, tools: Sequence[ToolInfo]) -> str | None:
    """The tool's only required parameter, if any text will do for it."""
    for tool in tools:
        if tool.name == name and len(tool.parameters.required) == 1:
            [required] = tool.parameters.required
            schema = tool.parameters.properties[required]
            if schema.type == "string" and not (schema.enum or schema.pattern):
                return required
    return None


def _body_grammar(tool: ToolInfo) -> str:
    if _bare_parameter(tool.name, [tool]):
        return rf"/(`{{0,2}}[^`])+\n{FENCE}/"
    schema = tool.parameters.model_dump(exclude_none=True) | {"x-guidance": _SPACING}
    return rf'%json {json.dumps(schema)} "\n{FENCE}"'


def _describe(tools: Sequence[ToolInfo]) -> str:
    entries = [f"{tool.description}\n{_block(tool.name, _sample_body(tool))}" for tool in tools]
    return "\n\n".join(["You act only through these tools.", *entries, _HOW_TO_CALL])


def _sample_body(tool: ToolInfo) -> str:
    if bare := _bare_parameter(tool.name, [tool]):
        return bare.upper()
    fields = [
        f'"{name}": {_sample_value(name, schema)}'
        for name, schema in tool.parameters.properties.items()
    ]
    return "{" + ", ".join(fields) + "}"


def _sample_value(name: str, schema: ToolParam) -> str:
    if schema.enum:
        return " or ".join(map(json.dumps, schema.enum))
    if schema.type == "array":
        return f"[{name.upper()}]"
    return name.upper()


def _text(message: ChatMessage, tools: Sequence[ToolInfo]) -> str:
    if isinstance(message, ChatMessageTool):
        result = f"Error: {message.error.message}" if message.error else message.text
        return f"Output:\n{result.rstrip()}{_AFTER_RESULT}"
    if isinstance(message, ChatMessageAssistant) and message.tool_calls:
        return "\n".join(_write_call(call, tools) for call in message.tool_calls)
    return message.text


def _write_call(call: ToolCall, tools: Sequence[ToolInfo]) -> str:
    bare = _bare_parameter(call.function, tools)
    if bare and bare in call.arguments:
        return _block(call.function, call.arguments[bare])
    return _block(call.function, json.dumps(call.arguments, ensure_ascii=False))


def _block(language: str, body: str) -> str:
    return f"{FENCE}{language}\n{body}\n{FENCE}"
