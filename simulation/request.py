"""All that the scripted model may know: one request."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageTool
from inspect_ai.tool import ToolInfo

from .costs import definitions, written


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

    def allows(self, tool: str) -> bool:
        """Whether `tool` is offered, and has not been declined since the latest brief."""
        since = takewhile(lambda message: message.role != "user", reversed(self.messages))
        return self.offers(tool) and not any(
            isinstance(message, ChatMessageTool) and message.function == tool and message.error
            for message in since
        )

    def takes(self, tool: str, argument: str) -> bool:
        return any(t.name == tool and argument in t.parameters.properties for t in self.tools)

    @property
    def may_investigate(self) -> bool:
        """False once it has been told to conclude, by a brief or by a declined command."""
        return self.allows("bash") and not any("no further" in text for text in self.briefs[-1:])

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
        found = re.search(
            r"at most (\d+) (?:subtask|node|agent|step|intent)", self.messages[0].text
        )
        return int(found[1]) if found else sys.maxsize

    @property
    def characters(self) -> int:
        """The request's size, tool definitions included."""
        return len(definitions(self.tools)) + sum(len(written(each)) for each in self.messages)
