"""Lets the scripted model play inside someone else's agent, whose shell tool is not ours."""

import json
import re
from dataclasses import replace
from typing import NamedTuple

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageSystem, ChatMessageTool
from inspect_ai.tool import ToolCall

from .request import Request


class _ShellTool(NamedTuple):
    name: str
    argument: str
    wrapping: str
    """What the agent puts round a command's output."""


_SHELL_TOOLS = (
    _ShellTool("exec_command", "cmd", r"(?s)\A.*?\nOutput:\n"),
    _ShellTool("Bash", "command", r"(?s)<system-reminder>.*?</system-reminder>"),
    _ShellTool("bash", "command", ""),
)
_AGENTS_OWN_NOTES = ("<environment_context>", "<system-reminder>")


class Translation:
    """A request as our loop would have made it, and the way back for the reply."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self._shell = shell = _shell_tool_of(request)
        if shell:
            system = "\n".join(each.text for each in request.messages if each.role == "system")
            rest = [_as_ours(each, shell) for each in request.messages if each.role != "system"]
            tools = [
                tool.model_copy(update={"name": "bash"}) if tool.name == shell.name else tool
                for tool in request.tools
            ]
            self.request = Request([ChatMessageSystem(content=system), *filter(None, rest)], tools)

    def back(self, reply: ChatMessageAssistant) -> ChatMessageAssistant:
        if not (self._shell and reply.tool_calls):
            return reply
        name, argument, _ = self._shell
        calls = [
            ToolCall(call.id, name, {argument: call.arguments["command"]})
            if call.function == "bash"
            else call
            for call in reply.tool_calls
        ]
        return reply.model_copy(update={"tool_calls": calls})


def _shell_tool_of(request: Request) -> _ShellTool | None:
    if request.offers("read"):  # Only our loop has it.
        return None
    return next((tool for tool in _SHELL_TOOLS if request.offers(tool.name)), None)


def _as_ours(message: ChatMessage, shell: _ShellTool) -> ChatMessage | None:
    if isinstance(message, ChatMessageTool) and message.function == shell.name:
        output = re.sub(shell.wrapping, "", message.text)
        if output.startswith("{") and '"returncode"' in output:
            output = json.loads(output).get("output", "")
        return message.model_copy(update={"function": "bash", "content": output})
    if isinstance(message, ChatMessageAssistant):
        calls = [
            replace(call, function="bash", arguments={"command": call.arguments[shell.argument]})
            if call.function == shell.name
            else call
            for call in message.tool_calls or ()
        ]
        return message.model_copy(update={"tool_calls": calls})
    parts = [
        part
        for part in message.content_list
        if not (part.type == "text" and part.text.lstrip().startswith(_AGENTS_OWN_NOTES))
    ]
    is_gone = message.role == "user" and not parts
    return None if is_gone else message.model_copy(update={"content": parts})
