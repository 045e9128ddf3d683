"""The tools of an Inspect agent that a provider runs. They are a way out of the sandbox."""

from collections.abc import Collection
from typing import Any

from inspect_ai.tool import ToolInfo

from ..tools import tool_defs


def runs_at_provider(name: str) -> bool:
    return name in ("web_search", "code_execution") or name.startswith("mcp_server_")


async def without_provider_tools(tools: Any, of_the_task: Collection[str]) -> list[Any]:
    """`tools`, in any of Inspect's forms. What the task itself offers, every arm has."""
    kept = []
    for given in tools if isinstance(tools, list | tuple) else [tools]:
        for tool in [given] if isinstance(given, ToolInfo) else await tool_defs([given]):
            if tool.name in of_the_task or not runs_at_provider(tool.name):
                kept.append(tool)
    return kept
