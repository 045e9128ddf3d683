"""The tools of one conversation. The list never changes, or the provider's cache would miss."""

from collections.abc import Iterable, Sequence

from inspect_ai.tool import ToolDef, ToolInfo

SUBMIT = "submit_answer"


class Toolbox:
    """Every request lists all the tools. One that is out of turn is declined in its result."""

    def __init__(self, listed: Iterable[ToolInfo] = ()) -> None:
        self._listed = {tool.name: tool for tool in listed}
        self.in_turn: dict[str, ToolDef] = {}

    @property
    def listed(self) -> list[ToolInfo]:
        return list(self._listed.values())

    def allow(self, tools: Sequence[ToolDef], later: Sequence[ToolDef] = ()) -> None:
        """Let only `tools` be used from now on. Those for `later` are merely listed."""
        self.in_turn = {tool.name: tool for tool in tools}
        for tool in (*tools, *later):
            if tool.name not in self._listed:
                self._listed[tool.name] = ToolInfo(
                    name=tool.name,
                    description=tool.description,
                    parameters=tool.parameters,
                    options=tool.options,
                )

    def why_declined(self, name: str) -> str | None:
        if name in self._listed and name not in self.in_turn:
            return f"{name} can't be used now. You can use: {', '.join(self.in_turn)}."
        return None
