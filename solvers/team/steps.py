"""A plan whose steps wait for one another. The graph can't hold one: intents cite only facts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import anyio
from inspect_ai.tool import ToolError

from ...graph.records import Fact
from .reporting import checked


@dataclass(eq=False)
class Step:
    name: str
    description: str
    after: list["Step"]
    result: Fact | None = None
    ended: anyio.Event = field(default_factory=anyio.Event)

    @property
    def inputs(self) -> list[Fact]:
        """The results of the steps that it waited for."""
        return [step.result for step in self.after if step.result]

    def end(self, result: Fact | None) -> None:
        self.result = result
        self.ended.set()


def add_step(
    steps: dict[str, Step], name: str, description: str, after: Sequence[str], limit: int
) -> Step:
    """Within a tool: extend `steps`. A step waits only for earlier ones, so there is no cycle."""
    if len(steps) >= limit:
        raise ToolError(f"There is no room for more than {limit}.")
    if (name := checked(name)) in steps:
        raise ToolError(f"The name {name} is taken.")
    if unknown := [other for other in after if other not in steps]:
        known = ", ".join(steps) or "none"
        raise ToolError(f"{unknown[0]} is not among those that you have added: {known}.")
    steps[name] = Step(name, checked(description), [steps[other] for other in after])
    return steps[name]
