"""Message passing: each agent updates its state from what its neighbours sent."""

from inspect_ai.tool import ToolDef, ToolError

from ...graph.records import Fact
from ...harness.session import Session, current_session
from ...harness.templates import Prompts
from ..team import Job, Team
from ..team.graph_tools import refusals_told
from ..team.reporting import REPORT, checked
from .workflow import Edge, Workflow

_prompts = Prompts(__file__)


class Agents:
    """One agent in one stage is an intent. Its state and its messages are that intent's facts."""

    def __init__(self, team: Team, workflow: Workflow) -> None:
        self._team, self._workflow = team, workflow
        self.states: dict[str, Fact] = {}
        self._messages: dict[Edge, Fact] = {}
        self._conversations: dict[str, Session | None] = {}

    async def update(self, agent: str, stage: int) -> None:
        team, workflow = self._team, self._workflow
        outgoing = {edge.target: edge for edge in workflow.outgoing(agent, stage)}
        received = [self._messages.get(edge) for edge in workflow.incoming(agent, stage)]
        known = filter(None, [self.states.get(agent), *received])
        intent = team.propose(f"{agent}, stage {stage}: {workflow.roles[agent]}", known)

        async def send(target: str, message: str) -> str:
            """Send one of the messages that this stage asks of you.

            Args:
                target: Who it is for.
                message: What the instruction asks for.
            """
            if target not in outgoing:
                raise ToolError(f"In this stage you write to: {', '.join(outgoing) or 'nobody'}.")
            text = f"From {agent} to {target}: {checked(message)}"
            with refusals_told():
                fact = team.graph.add_fact(intent.id, text, current_session().id)
            self._messages[outgoing[target]] = fact
            return "Sent."

        prompt = _prompts.render("stage", brief=team.brief(intent), edges=outgoing.values())
        job = Job(prompt, _prompts.render("agent"), [ToolDef(send), REPORT])
        self._conversations[agent] = await team.carry_out(
            intent, job, self._conversations.get(agent)
        )
        if state := team.result(intent):
            self.states[agent] = state
            for edge in outgoing.values():  # A message that it forgot is replaced by its state.
                self._messages.setdefault(edge, state)
