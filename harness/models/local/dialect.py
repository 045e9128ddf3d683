"""How tools, calls and results are written for a small model, and how its reply is read.

A call is the line `Action: <tool>` and a code block. The block holds the arguments as JSON, or
bare text if the tool needs only one string: small models write worse commands inside quotes.
All of it is ordinary text in system, user and assistant turns, so any chat template will do.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from uuid import uuid4

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageTool
from inspect_ai.tool import ToolCall, ToolInfo, ToolParam

CALL_START = "Action:"
CALL_ENDS = ["\n```\n", "\n``` "]
"""A fence with a word after it opens a block within the text, and ends nothing."""

_BARE_TEXT = r"/[^`\s](.|\n)*/"
_CONTROL_TOKEN = re.compile(r"<\|(\w+)\|>")
# Spaced as `json.dumps` will space it in the next prompt, so that the cache still matches.
_SPACING = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


def plain_turns(messages: Sequence[ChatMessage], tools: Sequence[ToolInfo]) -> list[dict[str, str]]:
    """The conversation as turns of text, no two in a row with the same role."""
    parts = [("system", message.text) for message in messages if message.role == "system"]
    if tools:
        parts.append(("system", _instructions(tools)))
    for number, message in enumerate(messages):
        if number and messages[number - 1].role == message.role == "user":
            # Joined to the task in one turn, a later instruction is ignored.
            parts.append(("assistant", "Understood."))
        if message.role != "system":
            role = "assistant" if message.role == "assistant" else "user"
            parts.append((role, _text(message, tools)))
    turns = []
    for role, same in groupby(parts, key=lambda part: part[0]):
        content = "\n\n".join(text for _, text in same)
        # A file that holds `<|im_end|>` must not end the turn in which it is shown.
        turns.append({"role": role, "content": _CONTROL_TOKEN.sub(r"<| \1 |>", content)})
    return turns


def call_grammar(tools: Sequence[ToolInfo]) -> str:
    """An llguidance grammar for a call of one of `tools`, from `CALL_START` to its fence."""
    return "%llguidance {}\nstart: " + " | ".join(map(_tool_grammar, tools))


def read_call(reply: str, tools: Sequence[ToolInfo]) -> ToolCall | None:
    """The call in a reply. There may be none: llama.cpp ignores a grammar that it can't compile."""
    for tool in tools:
        bare = _bare_parameter(tool)
        heading = _heading(tool.name, bare=bool(bare))
        if reply.startswith(heading):
            body = reply.removeprefix(heading).rstrip()
            # The closing fence may come on the text's own line.
            body = body.removesuffix("```").removesuffix("\n")
            with suppress(ValueError, TypeError):
                return ToolCall(
                    uuid4().hex, tool.name, {bare: body} if bare else dict(json.loads(body))
                )
    return None


def _tool_grammar(tool: ToolInfo) -> str:
    bare = bool(_bare_parameter(tool))
    schema = tool.parameters.model_dump(exclude_none=True) | {
        "x-guidance": _SPACING | {"lenient": True}
    }
    body = _BARE_TEXT if bare else f"%json {json.dumps(schema)}"
    return f"{json.dumps(_heading(tool.name, bare=bare))} {body}"


def _bare_parameter(tool: ToolInfo) -> str | None:
    """The tool's only required parameter, if any text will do for it."""
    if len(tool.parameters.required) != 1:
        return None
    [name] = tool.parameters.required
    schema = tool.parameters.properties[name].model_dump(exclude_none=True)
    restricted = schema.keys() & {"enum", "pattern", "maxLength"}
    return name if schema.get("type") == "string" and not restricted else None


def _heading(name: str, *, bare: bool) -> str:
    return f" {name}\n```{name if bare else 'json'}\n"


def _instructions(tools: Sequence[ToolInfo]) -> str:
    # The example names a real tool, because a small model would copy a placeholder.
    example = ToolCall("", tools[0].name, dict.fromkeys(tools[0].parameters.required, "..."))
    listing = "\n".join(map(_describe, tools))
    return f"Tools:\n{listing}\n\nReply with one action, like this:\n{_write_call(example, tools)}"


def _describe(tool: ToolInfo) -> str:
    parameters = tool.parameters.properties
    names = [bare] if (bare := _bare_parameter(tool)) else parameters
    signature = ", ".join(_parameter(name, parameters[name]) for name in names)
    return f"{tool.name}({signature}): {tool.description}"


def _parameter(name: str, schema: ToolParam) -> str:
    return f"{name}: {'|'.join(map(str, schema.enum))}" if schema.enum else name


def _text(message: ChatMessage, tools: Sequence[ToolInfo]) -> str:
    if isinstance(message, ChatMessageTool):
        result = f"Error: {message.error.message}" if message.error else message.text
        return f"Observation:\n{result.rstrip()}"
    if isinstance(message, ChatMessageAssistant) and message.tool_calls:
        return "\n".join(_write_call(call, tools) for call in message.tool_calls)
    return message.text


def _write_call(call: ToolCall, tools: Sequence[ToolInfo]) -> str:
    bare = next((_bare_parameter(tool) for tool in tools if tool.name == call.function), None)
    text = call.arguments.get(bare) if bare else None
    body = text or json.dumps(call.arguments, ensure_ascii=False)
    return f"{CALL_START}{_heading(call.function, bare=bool(text))}{body}\n```"
