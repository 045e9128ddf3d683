"""The controller, which compiles the task into agents and the edges between their stages."""

from dataclasses import dataclass

from inspect_ai.tool import ToolDef, ToolError

from ...harness.session import current_session
from ...harness.templates import Prompts
from ..team import Team
from ..team.reporting import checked

_prompts = Prompts(__file__)


@dataclass(frozen=True)
class Edge:
    """`source` writes the message in `stage`, and `target` reads it in the next."""

    stage: int
    source: str
    target: str
    instruction: str


class Workflow:
    def __init__(self, max_agents: int, max_stages: int) -> None:
        self._max_agents, self._max_stages = max_agents, max_stages
        self.roles: dict[str, str] = {}
        self.edges: list[Edge] = []

    @property
    def stages(self) -> range:
        return range(1, max((edge.stage for edge in self.edges), default=0) + 2)

    def outgoing(self, agent: str, stage: int) -> list[Edge]:
        return [edge for edge in self.edges if (edge.source, edge.stage) == (agent, stage)]

    def incoming(self, agent: str, stage: int) -> list[Edge]:
        return [edge for edge in self.edges if (edge.target, edge.stage + 1) == (agent, stage)]

    def is_active(self, agent: str, stage: int) -> bool:
        """All agents start. After that, one with nothing to read or write keeps its state."""
        return stage == 1 or bool(self.incoming(agent, stage) or self.outgoing(agent, stage))

    async def add_agent(self, name: str, role: str) -> str:
        """Add an agent, or change its role.

        Args:
            name: A short name.
            role: What it works on.
        """
        if len({*self.roles, name}) > self._max_agents:
            raise ToolError(f"There is no room for more than {self._max_agents}.")
        self.roles[checked(name)] = checked(role)
        return "Added."

    async def add_edge(self, stage: int, source: str, target: str, instruction: str) -> str:
        """Have one agent send another a message at the end of a stage.

        Args:
            stage: From 1.
            source: The sender's name.
            target: The name of the agent that reads it in the next stage.
            instruction: What the message should say.
        """
        if source == target or not {source, target} <= self.roles.keys():
            raise ToolError(f"Name two of the agents: {', '.join(self.roles) or 'none yet'}.")
        if not 1 <= stage < self._max_stages:
            raise ToolError(f"The last stage is {self._max_stages}, and edges leave earlier ones.")
        if any(edge.target == target for edge in self.outgoing(source, stage)):
            raise ToolError("That stage has this edge already.")
        self.edges.append(Edge(stage, source, target, checked(instruction)))
        return "Added."

    async def run_workflow(self) -> str:
        """Finish the workflow and run it."""
        if not self.roles:
            raise ToolError("Call add_agent first.")
        current_session().finish()
        return "Running."


async def compile_workflow(team: Team, max_agents: int, max_stages: int) -> Workflow:
    """The first workflow that a controller's session finishes."""
    instructions = _prompts.render("controller", max_agents=max_agents, max_stages=max_stages)
    while True:
        workflow = Workflow(max_agents, max_stages)
        tools = [ToolDef(t) for t in (workflow.add_agent, workflow.add_edge, workflow.run_workflow)]
        if (await team.plan(instructions, "", tools)).ending == "finished":
            return workflow
