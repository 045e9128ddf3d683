"""What an outside agent can reach with its claim's credential: its role's tools, and its lease."""

import json
from typing import Any

import mcp.types as mcp
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from ..graph import queries
from ..graph.errors import ClaimEnded, GraphError, Invalid
from ..graph.graph import Graph
from ..graph.records import Claim
from ..graph.store import Store
from ..graph.tools import TOOLS, GraphTool, tools_of
from .access import refusal
from .commits import Commits

_KEY = {
    "type": "string",
    "description": "A submission key of your choosing: new for each write, the same for a retry.",
}

Context = ServerRequestContext[Any, Request]


class Agents:
    """An ASGI app for `PATHS`. It keeps no session: the credential says everything."""

    PATHS = ("/mcp", "/claim/heartbeat", "/claim/release")

    def __init__(self, store: Store, commits: Commits) -> None:
        self._store = store
        self._commits = commits
        server = Server("cairn", on_list_tools=self._list_tools, on_call_tool=self._call_tool)
        self.transport = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
        self.routes = [Route(path, self, methods=["POST"]) for path in self.PATHS]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            graph, claim = scope["claim"] = self._store.find_claim(scope["auth"])
        except ClaimEnded:
            unknown = "This path needs a claim's credential. Get one from POST /projects/ID/claims."
            return await refusal(401, unknown)(scope, receive, send)
        action = scope["path"].rpartition("/")[2]
        if action == "mcp":
            return await self.transport.handle_request(scope, receive, send)
        change = _renew if action == "heartbeat" else Graph.release
        await self._commits.run(lambda: change(graph, claim))
        return await Response(status_code=204)(scope, receive, send)

    async def _list_tools(self, context: Context, _: object) -> mcp.ListToolsResult:
        _, claim = _claim_of(context)
        return mcp.ListToolsResult(tools=[_describe(tool) for tool in tools_of(claim.role)])

    async def _call_tool(
        self, context: Context, call: mcp.CallToolRequestParams
    ) -> mcp.CallToolResult:
        try:
            result = await self._run(*_claim_of(context), call.name, dict(call.arguments or {}))
        except GraphError as error:
            return mcp.CallToolResult(content=[mcp.TextContent(text=str(error))], is_error=True)
        text = json.dumps(result, ensure_ascii=False)
        return mcp.CallToolResult(content=[mcp.TextContent(text=text)], structured_content=result)

    async def _run(
        self, graph: Graph, claim: Claim, name: str, arguments: dict[str, Any]
    ) -> dict[str, Any]:
        tool = TOOLS.get(name)
        if not (tool and tool.writes and claim.role in tool.roles):
            return graph.call(claim, name, arguments)
        key = arguments.pop("key", None)
        if not isinstance(key, str):
            raise Invalid(f"{name} needs `key`, a string", _KEY["description"])
        return await self._commits.run(lambda: graph.call(claim, name, arguments, key))


def _renew(graph: Graph, claim: Claim) -> None:
    """A refused heartbeat is also how an agent learns that the project is over."""
    with graph.reading() as tx:
        queries.require_status(tx)
    graph.heartbeat(claim)


def _claim_of(context: Context) -> tuple[Graph, Claim]:
    assert context.request is not None
    return context.request.scope["claim"]


def _describe(tool: GraphTool) -> mcp.Tool:
    schema = tool.arguments.model_json_schema()
    if tool.writes:
        schema["properties"]["key"] = _KEY
        schema["required"].append("key")
    return mcp.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=schema,
        annotations=mcp.ToolAnnotations(read_only_hint=not tool.writes, idempotent_hint=True),
    )
