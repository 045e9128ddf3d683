"""All that the scripted model may know: one request."""

import json
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageTool
from inspect_ai.tool import ToolInfo


class Call(NamedTuple):
    """A tool call that the scripted model makes."""

    function: str
    arguments: dict[str, Any]


def call(function: str, /, **arguments: Any) -> Call:
    return Call(function, arguments)


@dataclass(frozen=True)
class Request:
    messages: Sequence[ChatMessage]
    tools: Sequence[ToolInfo]

    def offers(self, tool: str) -> bool:
        return any(offered.name == tool for offered in self.tools)

    def takes(self, tool: str, argument: str) -> bool:
        return any(t.name == tool and argument in t.parameters.properties for t in self.tools)

    @cached_property
    def task(self) -> str:
        return next(message.text for message in self.messages if message.role == "user")

    @cached_property
    def briefs(self) -> list[str]:
        """What the arm has told the session, after the task."""
        return [message.text for message in self.messages if message.role == "user"][1:]

    @cached_property
    def text(self) -> str:
        """Every message's text."""
        return "\n".join(message.text for message in self.messages)

    def results(self, function: str) -> list[str]:
        """What the calls of `function` that succeeded have returned."""
        return [result for _, result in self.exchanges(function)]

    def made(self, function: str) -> list[dict[str, Any]]:
        """The arguments of each earlier call of `function`."""
        return [
            made.arguments
            for message in self.messages
            if isinstance(message, ChatMessageAssistant)
            for made in message.tool_calls or ()
            if made.function == function
        ]

    def exchanges(self, function: str) -> list[tuple[dict[str, Any], str]]:
        """The arguments and the result of each call of `function` that succeeded."""
        answers = [
            message
            for message in self.messages
            if isinstance(message, ChatMessageTool) and message.function == function
        ]
        pairs = zip(self.made(function), answers, strict=False)
        return [(arguments, answer.text) for arguments, answer in pairs if answer.error is None]

    def after(self, marker: str) -> str:
        """What follows `marker` in the latest brief that has it."""
        brief = next((brief for brief in reversed(self.briefs) if marker in brief), "")
        return brief.rpartition(marker)[2]

    @property
    def limit(self) -> int:
        """How many pieces of work a planner's instructions allow."""
        found = re.search(r"at most (\d+)", self.messages[0].text)
        return int(found[1]) if found else sys.maxsize

    @property
    def characters(self) -> int:
        """The request's size, tool definitions included."""
        tools = sum(len(tool.model_dump_json(exclude_none=True)) for tool in self.tools)
        return tools + sum(map(message_characters, self.messages))


def message_characters(message: ChatMessage) -> int:
    calls = message.tool_calls or () if isinstance(message, ChatMessageAssistant) else ()
    error = message.error.message if isinstance(message, ChatMessageTool) and message.error else ""
    arguments = sum(len(c.function) + len(json.dumps(c.arguments)) for c in calls)
    return len(message.role) + len(message.text) + len(error) + arguments
