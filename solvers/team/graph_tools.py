"""Offers the graph's tools to sessions in process."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from uuid import uuid4

from inspect_ai.tool import ToolDef, ToolError, ToolParams

from ...graph.errors import GraphError, StorageError
from ...graph.records import Role
from ...graph.tools import TOOLS, GraphTool, tools_of
from ...harness.session import Session, current_session

NOT_ACCEPTED = "The project was completed, but only submit_answer can end the task."
_ENDS_SESSION = {"finish_intent", "finish_reason", "complete_project"}


@cache
def graph_tools(role: Role, max_intents: int | None = None) -> list[ToolDef]:
    """The tools of a reasoner or a worker. One claim may create `max_intents` intents."""
    return [graph_tool(tool.name, max_intents) for tool in tools_of(role)]


@cache
def graph_tool(name: str, max_intents: int | None = None) -> ToolDef:
    """One tool, which acts under the claim of the session that calls it."""
    tool = TOOLS[name]

    async def execute(**kwargs: Any) -> str:
        session = current_session()
        if name == "create_intent" and session.calls[name] == max_intents:
            raise ToolError(f"A review may create {max_intents} intents. Call finish_reason.")
        if name == "complete_project":
            await session.run.answers.settled()  # An answer may be with the checker now.
        return json.dumps(_call(session, tool, kwargs), ensure_ascii=False)

    parameters = ToolParams.model_validate(tool.arguments.model_json_schema())
    return ToolDef(execute, name, tool.description, parameters, max_output=64_000)


@contextmanager
def refusals_told() -> Iterator[None]:
    """Within a tool: what the graph refuses becomes the tool's error, for the model to read."""
    try:
        yield
    except StorageError:
        raise
    except GraphError as error:
        raise ToolError(str(error)) from None


def _call(session: Session, tool: GraphTool, arguments: dict[str, Any]) -> dict[str, Any]:
    assert session.claim, "graph tools need a `claimed_session`"
    # Not the tool call's id, which some providers repeat.
    key = uuid4().hex[:12] if tool.writes else None
    with refusals_told():
        result = session.run.graph.call(session.claim, tool.name, arguments, key)
    if tool.name == "complete_project":
        session.run.graph.reopen(NOT_ACCEPTED, "checker")  # Only the checker ends a run as solved.
    if tool.name in _ENDS_SESSION:
        session.finish()
    return result
