"""The ways in which a world's model can behave, with tools that it knows or has never seen."""

from typing import Any
from uuid import uuid4

from inspect_ai.model import ChatMessageAssistant
from inspect_ai.tool import ToolCall
from inspect_ai.util import JSONSchema

from ..provider import reply_to
from ..request import Request

TASK_TOOLS = ("bash", "read", "write", "edit", "submit_answer")
GIVING_UP = "I can't do this, and I give up."


def competent(request: Request) -> ChatMessageAssistant:
    """Plays its role. Where the tools are not those of a role that it knows, it works alone."""
    reply = reply_to(request)
    return reply if all(_fits(call, request) for call in reply.tool_calls or ()) else alone(request)


def alone(request: Request) -> ChatMessageAssistant:
    """Solves the task by itself, whatever its role."""
    tools = [tool for tool in request.tools if tool.name in TASK_TOOLS]
    return reply_to(Request(request.messages, tools))


def silent(request: Request) -> ChatMessageAssistant:
    """Gives up, and calls no tool."""
    return ChatMessageAssistant(content=GIVING_UP)


def empty_handed(request: Request) -> ChatMessageAssistant:
    """Gives up, and says so through its role's tool, if it has one."""
    own = [tool for tool in request.tools if tool.name not in TASK_TOOLS]
    calls = reply_to(Request(request.messages, own)).tool_calls or []
    if not (calls and all(_fits(call, request) for call in calls)):
        untried = [tool for tool in own[-1:] if not request.made(tool.name)]
        calls = [
            _call(tool.name, _filler(JSONSchema.model_validate(tool.parameters.model_dump())))
            for tool in untried
        ]
    return ChatMessageAssistant(content=GIVING_UP, tool_calls=calls or None)


def calling(function: str, **arguments: Any) -> ChatMessageAssistant:
    return ChatMessageAssistant(content="", tool_calls=[_call(function, arguments)])


def sets_to_work(reply: ChatMessageAssistant) -> bool:
    """Whether `reply` runs the command that solves the task, as a planner's never does."""
    commands = [call.arguments.get("command", "") for call in reply.tool_calls or ()]
    return any("python3" in command for command in commands)


def has_given_up(request: Request) -> bool:
    return any(m.role == "assistant" and GIVING_UP in m.text for m in request.messages)


def _call(function: str, arguments: dict[str, Any]) -> ToolCall:
    return ToolCall(f"call_{uuid4().hex[:12]}", function, arguments)


def _fits(call: ToolCall, request: Request) -> bool:
    return any(
        tool.name == call.function
        and set(tool.parameters.required) <= set(call.arguments) <= set(tool.parameters.properties)
        for tool in request.tools
    )


def _filler(schema: JSONSchema) -> Any:
    """A value that fits `schema` and tells nothing."""
    if schema.enum:
        return schema.enum[0]
    if schema.anyOf:
        return _filler(schema.anyOf[0])
    if schema.type == "object":
        properties = schema.properties or {}
        return {name: _filler(properties[name]) for name in schema.required or ()}
    blanks = {"array": [], "boolean": False, "integer": 1, "number": 1}
    return blanks.get(str(schema.type), "I found nothing.")
